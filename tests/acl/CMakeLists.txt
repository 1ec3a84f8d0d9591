# A stand-in for libascendcl.so. It shares no declaration with the backend that it tests.
add_library(ascendcl_stand_in SHARED datasets.cc models.cc om.cc runtime.cc)
target_link_libraries(ascendcl_stand_in PRIVATE sw_options Threads::Threads)
set_target_properties(ascendcl_stand_in PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
if(SHAPEWRIGHT_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  # That check compares the C++ names of parameter types, which a C interface does not fix.
  get_target_property(sources ascendcl_stand_in SOURCES)
  set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -fno-sanitize=function)
endif()
