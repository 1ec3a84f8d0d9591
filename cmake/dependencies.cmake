# An installed package comes first; otherwise a pinned release is fetched.
include(FetchContent)

function(sw_dependency name oldest repository tag)
  FetchContent_Declare(${name} SYSTEM
    URL https://github.com/${repository}/archive/refs/tags/${tag}.tar.gz
    FIND_PACKAGE_ARGS ${oldest} CONFIG GLOBAL)
  FetchContent_MakeAvailable(${name})
  set(${name}_VERSION ${${name}_VERSION} PARENT_SCOPE)
endfunction()

set(INSTALL_GTEST OFF)
sw_dependency(fmt 9 fmtlib/fmt 9.1.0)
sw_dependency(nlohmann_json 3.11 nlohmann/json v3.11.2)
sw_dependency(CLI11 2.1 CLIUtils/CLI11 v2.1.2)
foreach(part CONTRIB EXAMPLES INSTALL TESTS)
  set(HWY_ENABLE_${part} OFF CACHE BOOL "")
endforeach()
sw_dependency(hwy 1.0.3 google/highway 1.0.3)
if(NOT TARGET hwy::hwy)
  add_library(hwy::hwy ALIAS hwy)
endif()
find_package(Threads REQUIRED)
if(SHAPEWRIGHT_TESTS)
  sw_dependency(GTest 1.12 google/googletest release-1.12.1)
endif()

# libcsv has a csv.h too.
function(sw_is_wanted result folder)
  if(EXISTS ${folder}/csv.h AND header STREQUAL "csv.h")
    file(STRINGS ${folder}/csv.h found REGEX "double_quote_escape")
    if(NOT found)
      set(${result} FALSE PARENT_SCOPE)
    endif()
  endif()
endfunction()

# For those that are used as headers alone, and install no CMake package. Further arguments
# name the folders that a distribution moves the header to.
function(sw_headers target header folder repository tag)
  string(MAKE_C_IDENTIFIER ${repository} name)
  string(TOLOWER ${name} name)
  find_path(${name}_INCLUDE_DIR ${header} PATH_SUFFIXES ${ARGN} VALIDATOR sw_is_wanted)
  add_library(${target} INTERFACE IMPORTED GLOBAL)
  if(${name}_INCLUDE_DIR)
    target_include_directories(${target} INTERFACE ${${name}_INCLUDE_DIR})
    return()
  endif()
  # SOURCE_SUBDIR keeps its own build, with its tests and tools, out of ours.
  FetchContent_Declare(${name} SOURCE_SUBDIR none
    URL https://github.com/${repository}/archive/${tag}.tar.gz)
  FetchContent_MakeAvailable(${name})
  target_include_directories(${target} INTERFACE ${${name}_SOURCE_DIR}/${folder})
endfunction()

sw_headers(protozero::protozero protozero/buffer_string.hpp include mapbox/protozero v1.7.1)
sw_headers(xxhash::headers xxhash.h . Cyan4973/xxHash v0.8.1)
sw_headers(rapidjson::headers rapidjson/document.h include Tencent/rapidjson v1.1.0)
# It has no releases. This is the commit that Debian packages.
sw_headers(fccp::headers csv.h . ben-strasser/fast-cpp-csv-parser 9bf299c libfccp)
