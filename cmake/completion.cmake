# Has the command write its completion scripts, and installs them where each shell looks under
# `share`. Further arguments go to install().
function(sw_install_completion share)
  set(scripts "")
  set(shells bash fish zsh)
  set(names bash-completion/completions/shapewright fish/vendor_completions.d/shapewright.fish
    zsh/site-functions/_shapewright)
  if(NOT CMAKE_CROSSCOMPILING)
    foreach(shell name IN ZIP_LISTS shells names)
      set(script ${PROJECT_BINARY_DIR}/completion.${shell})
      add_custom_command(OUTPUT ${script} COMMAND shapewright_cli completion ${shell} > ${script}
        DEPENDS shapewright_cli COMMENT "Writing the completion for ${shell}" VERBATIM)
      list(APPEND scripts ${script})
      cmake_path(GET name PARENT_PATH folder)
      cmake_path(GET name FILENAME file)
      install(FILES ${script} DESTINATION ${share}/${folder} RENAME ${file} ${ARGN})
    endforeach()
  endif()
  add_custom_target(shapewright_completion ALL DEPENDS ${scripts})
endfunction()
