cmake_minimum_required(VERSION 3.25)
project(shapewright VERSION 0.1.0 LANGUAGES CXX)

option(SHAPEWRIGHT_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(SHAPEWRIGHT_WERROR "Treat warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(cmake/dependencies.cmake)
include(cmake/layers.cmake)

add_subdirectory(src)
add_subdirectory(cli)
if(SHAPEWRIGHT_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
endif()
