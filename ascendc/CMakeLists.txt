# The emulator needs only the standard library, since `op test` compiles it on the user's machine.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS emulator/src/*.cc)
add_library(sw_emulator STATIC ${sources})
target_include_directories(sw_emulator PUBLIC emulator/include PRIVATE emulator/src)
target_link_libraries(sw_emulator PUBLIC Threads::Threads PRIVATE sw_settings)
add_library(shapewright::emulator ALIAS sw_emulator)
