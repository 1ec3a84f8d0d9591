# The emulator needs only the standard library, since `op test` compiles it on the user's machine.
# There it compiles several sources as one, so no two of one side may have a private name in common.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS emulator/src/*.cc)
add_library(sw_emulator STATIC ${sources})
target_include_directories(sw_emulator PUBLIC emulator/include PRIVATE emulator/src)
target_link_libraries(sw_emulator PUBLIC Threads::Threads PRIVATE sw_settings)
add_library(shapewright::emulator ALIAS sw_emulator)
sw_batch(sw_emulator)

# The runner is compiled on the user's machine. Here it only meets our warnings and clang-tidy.
if(SHAPEWRIGHT_TESTS)
  file(GLOB sources CONFIGURE_DEPENDS emulator/runner/*.cc)
  add_library(sw_runner OBJECT ${sources})
  target_include_directories(sw_runner PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(sw_runner PRIVATE sw_emulator sw_settings)
  sw_batch(sw_runner)
endif()
