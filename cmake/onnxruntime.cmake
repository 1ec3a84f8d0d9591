# The ONNX Runtime backend, if its header and library are found; otherwise one that says so.
execute_process(COMMAND ${PROJECT_SOURCE_DIR}/scripts/install-onnxruntime.sh --prefix
  OUTPUT_VARIABLE prefix OUTPUT_STRIP_TRAILING_WHITESPACE)
find_path(ONNXRUNTIME_INCLUDE_DIR onnxruntime_c_api.h PATHS ${prefix}/include
  PATH_SUFFIXES onnxruntime onnxruntime/core/session)
find_library(ONNXRUNTIME_LIBRARY onnxruntime PATHS ${prefix}/lib)

set(with ${PROJECT_SOURCE_DIR}/src/runtime/backends/onnxruntime.cc)
set(without ${PROJECT_SOURCE_DIR}/src/runtime/backends/no_onnxruntime.cc)
get_target_property(sources sw_runtime SOURCES)
if(ONNXRUNTIME_INCLUDE_DIR AND ONNXRUNTIME_LIBRARY AND NOT SKBUILD)
  list(REMOVE_ITEM sources ${without})
  set_source_files_properties(${with} PROPERTIES
    COMPILE_OPTIONS -isystem${ONNXRUNTIME_INCLUDE_DIR}
    COMPILE_DEFINITIONS SHAPEWRIGHT_ONNXRUNTIME_LIBRARY="${ONNXRUNTIME_LIBRARY}")
  # A process has one libstdc++, and conda's build needs the newer one that lies beside it.
  cmake_path(GET ONNXRUNTIME_LIBRARY PARENT_PATH folder)
  target_link_options(sw_runtime INTERFACE LINKER:-rpath,${folder})
elseif(SHAPEWRIGHT_NEEDS_ONNXRUNTIME)
  message(FATAL_ERROR "ONNX Runtime was not found; scripts/install-onnxruntime.sh installs it")
else()
  message(STATUS "Building without ONNX Runtime, which `replay` needs on a CPU")
  list(REMOVE_ITEM sources ${with})
endif()
set_target_properties(sw_runtime PROPERTIES SOURCES "${sources}")
