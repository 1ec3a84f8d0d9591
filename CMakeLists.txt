cmake_minimum_required(VERSION 3.25)
project(shapewright VERSION 0.1.0 LANGUAGES CXX)

option(SHAPEWRIGHT_TESTS "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(SHAPEWRIGHT_WERROR "Treat warnings as errors" OFF)
option(SHAPEWRIGHT_SANITIZE "Build with ASan, UBSan and the standard library's assertions" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  find_program(CCACHE_PROGRAM ccache)
  if(CCACHE_PROGRAM)
    set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE_PROGRAM})
  endif()
endif()

include(cmake/dependencies.cmake)
include(cmake/layers.cmake)

add_subdirectory(src)
target_link_libraries(sw_io PUBLIC protozero::protozero)
add_library(sw_all INTERFACE)
target_link_libraries(sw_all INTERFACE sw_report sw_kernels)
add_library(shapewright::shapewright ALIAS sw_all)

add_subdirectory(cli)
if(SHAPEWRIGHT_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
  add_subdirectory(examples)
  add_subdirectory(benchmarks)

  # Optimising GoogleTest's macros takes far longer than running them.
  get_directory_property(unit_tests DIRECTORY tests/unit BUILDSYSTEM_TARGETS)
  foreach(unit_test IN LISTS unit_tests)
    target_compile_options(${unit_test} PRIVATE -O0)
  endforeach()
endif()
