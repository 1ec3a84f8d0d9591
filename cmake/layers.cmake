# Compiler settings shared by every target of ours.
add_library(sw_settings INTERFACE)
# Float steps in shape arithmetic must round one by one, as a runtime's separate kernels do.
target_compile_options(sw_settings INTERFACE -ffp-contract=off -Wall -Wextra -Wshadow
  -Wno-missing-field-initializers $<$<BOOL:${SHAPEWRIGHT_WERROR}>:-Werror>)
target_compile_features(sw_settings INTERFACE cxx_std_20)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # When optimising, GCC 12 raises these on correct uses of std::string and std::optional.
  target_compile_options(sw_settings INTERFACE -Wno-restrict -Wno-maybe-uninitialized)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  # std::stable_sort in libstdc++ 12 calls a function that it has deprecated itself.
  target_compile_options(sw_settings INTERFACE -Wno-deprecated-declarations)
endif()
if(SHAPEWRIGHT_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_compile_options(sw_settings INTERFACE ${sanitizers})
  target_link_options(sw_settings INTERFACE ${sanitizers})
  target_compile_definitions(sw_settings INTERFACE _GLIBCXX_ASSERTIONS)
endif()
if(SHAPEWRIGHT_TSAN)
  target_compile_options(sw_settings INTERFACE -fsanitize=thread)
  target_link_options(sw_settings INTERFACE -fsanitize=thread)
endif()

# Lets libFuzzer see which branches of `target` an input takes. In the layers that read bytes it also
# sees what is compared, which costs a call each time.
function(sw_guide_fuzzers target)
  if(NOT SHAPEWRIGHT_FUZZ)
    return()
  elseif(target MATCHES "_(base|tensor|program|io|inspect)$")
    target_compile_options(${target} PRIVATE -fsanitize=fuzzer-no-link)
  else()
    target_compile_options(${target} PRIVATE -fsanitize-coverage=inline-8bit-counters,pc-table)
  endif()
endfunction()

# Those, and the headers of the library.
add_library(sw_options INTERFACE)
target_include_directories(sw_options INTERFACE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(sw_options INTERFACE sw_settings fmt::fmt)

# One static library per folder of src/, holding every source in it and linked to the layers it uses.
function(sw_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${name}/*.cc)
  if(NOT sources)
    add_library(sw_${name} INTERFACE)
    target_link_libraries(sw_${name} INTERFACE sw_options ${ARGN})
    return()
  endif()
  add_library(sw_${name} STATIC ${sources})
  set_property(GLOBAL APPEND PROPERTY SHAPEWRIGHT_LAYERS sw_${name})
  target_link_libraries(sw_${name} PUBLIC sw_options ${ARGN})
endfunction()
