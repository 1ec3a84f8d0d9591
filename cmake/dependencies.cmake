# An installed package comes first; otherwise a pinned release is fetched.
include(FetchContent)

function(sw_dependency name oldest repository tag)
  FetchContent_Declare(${name} SYSTEM
    URL https://github.com/${repository}/archive/refs/tags/${tag}.tar.gz
    FIND_PACKAGE_ARGS ${oldest} CONFIG GLOBAL)
  FetchContent_MakeAvailable(${name})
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

# protozero is only headers, and installs no CMake package.
find_path(PROTOZERO_INCLUDE_DIR protozero/buffer_string.hpp)
add_library(protozero::protozero INTERFACE IMPORTED GLOBAL)
if(PROTOZERO_INCLUDE_DIR)
  target_include_directories(protozero::protozero INTERFACE ${PROTOZERO_INCLUDE_DIR})
else()
  # SOURCE_SUBDIR keeps its own build, with its tests and tools, out of ours.
  FetchContent_Declare(protozero SOURCE_SUBDIR include
    URL https://github.com/mapbox/protozero/archive/refs/tags/v1.7.1.tar.gz)
  FetchContent_MakeAvailable(protozero)
  target_include_directories(protozero::protozero INTERFACE ${protozero_SOURCE_DIR}/include)
endif()
