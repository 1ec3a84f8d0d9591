find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

# Asked on every run, because pip builds each time with new copies of both.
function(sw_ask_python into module expression)
  execute_process(COMMAND ${Python_EXECUTABLE} -c "import ${module}; print(${expression})"
    OUTPUT_VARIABLE answer OUTPUT_STRIP_TRAILING_WHITESPACE RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "${Python_EXECUTABLE} lacks ${module}; `make venv` installs it in .venv")
  endif()
  set(${into} ${answer} PARENT_SCOPE)
endfunction()
sw_ask_python(nanobind_DIR nanobind "nanobind.cmake_dir()")
sw_ask_python(numpy_headers numpy "numpy.get_include()")
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*.cc)
nanobind_add_module(shapewright_python NB_DOMAIN shapewright NB_SUPPRESS_WARNINGS NOMINSIZE
  NOSTRIP ${sources})
target_include_directories(shapewright_python SYSTEM PRIVATE ${numpy_headers})
target_compile_definitions(shapewright_python PRIVATE SHAPEWRIGHT_VERSION="${PROJECT_VERSION}")
target_link_libraries(shapewright_python PRIVATE sw_all)
add_dependencies(shapewright_python shapewright_cli)
sw_batch(shapewright_python)

# Nothing of ours may stand in for a symbol of torch or onnxruntime, nor theirs for ours.
if(APPLE)
  target_link_options(shapewright_python PRIVATE LINKER:-exported_symbol,_PyInit__core)
else()
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/src/exports.map)
  target_link_options(shapewright_python PRIVATE LINKER:--version-script=${exports})
  set_property(TARGET shapewright_python APPEND PROPERTY LINK_DEPENDS ${exports})
  # A process has one libstdc++, and conda's may be older than the compiler's.
  include(CheckLinkerFlag)
  check_linker_flag(CXX -static-libstdc++ SHAPEWRIGHT_HAS_STATIC_LIBSTDCXX)
  if(SHAPEWRIGHT_HAS_STATIC_LIBSTDCXX AND NOT SHAPEWRIGHT_SANITIZE)
    target_link_options(shapewright_python PRIVATE -static-libstdc++)
  endif()
endif()

# The package as it is installed, made of links: put this build's python/ on PYTHONPATH.
set(package ${CMAKE_CURRENT_BINARY_DIR}/shapewright)
set_target_properties(shapewright_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
file(GLOB old_links ${package}/*.py ${package}/*.pyi)
file(REMOVE ${old_links} ${package}/py.typed)
file(MAKE_DIRECTORY ${package}/bin)
file(GLOB modules CONFIGURE_DEPENDS shapewright/*.py shapewright/*.pyi shapewright/py.typed)
foreach(module IN LISTS modules)
  cmake_path(GET module FILENAME name)
  file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
endforeach()
file(CREATE_LINK ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/shapewright ${package}/bin/shapewright SYMBOLIC)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/_shapewright_command.py
  ${CMAKE_CURRENT_BINARY_DIR}/_shapewright_command.py SYMBOLIC)
