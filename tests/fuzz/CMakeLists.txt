# One program holds every target, as each would link the whole library.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(fuzz ${sources})
target_include_directories(fuzz PRIVATE . ${PROJECT_SOURCE_DIR}/cli)
target_compile_definitions(fuzz PRIVATE SHAPEWRIGHT_EXAMPLES="${PROJECT_SOURCE_DIR}/examples")
target_compile_options(fuzz PRIVATE -O0)
target_link_libraries(fuzz PRIVATE sw_commands sw_all)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
sw_batch(fuzz)
