# Makes each FILE of `folder` available to the sources of `target` as a string literal:
# `#include "embedded/FILE.inc"`. Editing the file reconfigures the build.
function(sw_embed target folder)
  foreach(name ${ARGN})
    set(source ${PROJECT_SOURCE_DIR}/${folder}/${name})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
    file(READ ${source} text)
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/embedded/${name}.inc
      CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
  endforeach()
  target_include_directories(${target} PRIVATE ${PROJECT_BINARY_DIR}/generated)
endfunction()

# Puts the sources of the emulator and its runner into `target`, to be compiled on the user's machine.
function(sw_embed_emulator target)
  set(root ${PROJECT_SOURCE_DIR}/ascendc/emulator)
  file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE ${root} ${root}/*.h ${root}/*.cc ${root}/*.inc)
  foreach(name IN LISTS names)
    list(APPEND paths ${root}/${name})
    string(APPEND entries "${name}=${root}/${name}\n")
  endforeach()
  foreach(name src/opkit/compile/protocol.h src/opkit/compile/wire.h)
    list(APPEND paths ${PROJECT_SOURCE_DIR}/${name})
    string(APPEND entries "${name}=${PROJECT_SOURCE_DIR}/${name}\n")
  endforeach()
  set(stem ${PROJECT_BINARY_DIR}/generated/emulator_files)
  set(script ${PROJECT_SOURCE_DIR}/cmake/embed_tree.cmake)
  file(CONFIGURE OUTPUT ${stem}.txt CONTENT "@entries@" @ONLY)
  add_custom_command(OUTPUT ${stem}.cc
    COMMAND ${CMAKE_COMMAND} -DLIST=${stem}.txt -DOUTPUT=${stem}.cc -P ${script}
    DEPENDS ${paths} ${stem}.txt ${script} COMMENT "Embedding the emulator" VERBATIM)
  target_sources(${target} PRIVATE ${stem}.cc)
endfunction()
