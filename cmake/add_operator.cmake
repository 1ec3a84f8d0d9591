# shapewright_add_operator(TARGET DIR [SOCS soc...] [INCLUDE_DIRS dir...] [DEFINES NAME=VALUE...]
#                          [SANITIZE] [DEBUG])
#
# Makes a library TARGET of the Ascend C operators in DIR. A program that links to it runs them on
# the emulator, through "shapewright/emulator/operator.h".
#
# This file needs only the command: the target shapewright::cli, or else `shapewright` on the PATH.
function(shapewright_add_operator target folder)
  cmake_parse_arguments(PARSE_ARGV 2 arg "SANITIZE;DEBUG" "" "SOCS;INCLUDE_DIRS;DEFINES")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "shapewright_add_operator: unexpected ${arg_UNPARSED_ARGUMENTS}")
  endif()
  cmake_path(ABSOLUTE_PATH folder NORMALIZE)
  if(NOT IS_DIRECTORY "${folder}")
    message(FATAL_ERROR "shapewright_add_operator: there is no folder ${folder}")
  endif()
  if(TARGET shapewright::cli)
    set(command $<TARGET_FILE:shapewright::cli>)
  else()
    find_program(SHAPEWRIGHT_COMMAND shapewright REQUIRED)
    set(command "${SHAPEWRIGHT_COMMAND}")
  endif()

  list(TRANSFORM arg_SOCS PREPEND --soc= OUTPUT_VARIABLE flags)
  foreach(define IN LISTS arg_DEFINES)
    list(APPEND flags "--define=${define}")
  endforeach()
  foreach(include IN LISTS arg_INCLUDE_DIRS)
    cmake_path(ABSOLUTE_PATH include NORMALIZE)
    list(APPEND flags "--include-dir=${include}")
  endforeach()
  if(arg_SANITIZE)
    list(APPEND flags --sanitize)
  endif()
  if(arg_DEBUG)
    list(APPEND flags --debug)
  endif()

  # It runs on every build: the command knows best what has changed, and leaves the rest untouched.
  set(bundle "${CMAKE_CURRENT_BINARY_DIR}/${target}.bundle")
  set(emulator "${bundle}/libshapewright_emulator.so")
  add_custom_target(${target}_bundle
    COMMAND ${CMAKE_COMMAND} -E env "CXX=${CMAKE_CXX_COMPILER}"
      "${command}" op build "${folder}" ${flags} -o "${bundle}"
    BYPRODUCTS "${bundle}/operator.cc" "${emulator}"
    COMMENT "Building the operators in ${folder}" VERBATIM)

  add_library(${target} OBJECT "${bundle}/operator.cc")
  add_dependencies(${target} ${target}_bundle)
  # So that a program gets it through another library too.
  target_sources(${target} INTERFACE $<TARGET_OBJECTS:${target}>)
  target_compile_features(${target} PUBLIC cxx_std_17)
  target_link_libraries(${target} PUBLIC "${emulator}" ${CMAKE_DL_LIBS})
  if(TARGET shapewright::emulator)
    # The same headers, but there before the first build, for editors and linters.
    target_include_directories(${target} PUBLIC
      $<TARGET_PROPERTY:shapewright::emulator,INTERFACE_INCLUDE_DIRECTORIES>)
  else()
    target_include_directories(${target} PUBLIC "${bundle}/include")
  endif()
  if(arg_SANITIZE)
    target_link_options(${target} INTERFACE -fsanitize=address,undefined)
  endif()
endfunction()
