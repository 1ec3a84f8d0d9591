# What `cmake --install` puts in a prefix. The package names three libraries and nothing behind them,
# so it is written from a template: an exported set would make every layer and its flags public.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(archive_dir ${CMAKE_INSTALL_LIBDIR}/shapewright)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/shapewright)
# The emulator's headers have CANN's names, such as log/log.h, so they are kept off the common path.
set(emulator_include_dir ${CMAKE_INSTALL_INCLUDEDIR}/shapewright-emulator)

set_target_properties(shapewright_cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS shapewright_cli)
install(DIRECTORY include/ TYPE INCLUDE)
install(DIRECTORY ascendc/emulator/include/ DESTINATION ${emulator_include_dir})
install(TARGETS sw_emulator ARCHIVE DESTINATION ${archive_dir})
install(FILES LICENSE TYPE DOC)
sw_install_notices(${CMAKE_INSTALL_DOCDIR}/third-party)
sw_install_completion(${CMAKE_INSTALL_DATADIR})

# A linker wants each archive before those that it uses, which is the reverse of their declaration.
set(archives "")
get_property(layers GLOBAL PROPERTY SHAPEWRIGHT_LAYERS)
foreach(layer IN LISTS layers)
  install(TARGETS ${layer} ARCHIVE DESTINATION ${archive_dir})
  list(PREPEND archives $<TARGET_FILE_NAME:${layer}>)
  if(layer STREQUAL "sw_runtime")
    set(runtime_archives ${archives})
    set(archives "")
  endif()
endforeach()

# A library that was installed is found again, at the version that the archives were compiled
# against. One that was fetched is installed with them.
set(find_dependencies "")
set(dependencies Threads::Threads ${CMAKE_DL_LIBS})
foreach(name fmt hwy)
  get_target_property(is_installed ${name}::${name} IMPORTED)
  if(is_installed)
    string(APPEND find_dependencies "find_dependency(${name} ${${name}_VERSION} EXACT CONFIG)\n")
    list(APPEND dependencies ${name}::${name})
  else()
    install(FILES $<TARGET_FILE:${name}> DESTINATION ${archive_dir})
    list(APPEND runtime_archives $<TARGET_FILE_NAME:${name}>)
  endif()
endforeach()

# Their headers and macros stay private. The spelling survives file(GENERATE) as $<LINK_ONLY:...>.
list(TRANSFORM dependencies REPLACE ".+" "$<1:$><LINK_ONLY:\\0$<ANGLE-R>")

# The folder of ONNX Runtime and the sanitizers' libraries, where this build has them.
set(link_options "")
foreach(target sw_runtime sw_settings)
  get_property(options TARGET ${target} PROPERTY INTERFACE_LINK_OPTIONS)
  list(APPEND link_options ${options})
endforeach()

set(stem ${PROJECT_BINARY_DIR}/package/shapewright-config)
configure_package_config_file(cmake/shapewright-config.cmake.in ${stem}.in
  INSTALL_DESTINATION ${package_dir} NO_SET_AND_CHECK_MACRO
  PATH_VARS CMAKE_INSTALL_BINDIR CMAKE_INSTALL_INCLUDEDIR archive_dir emulator_include_dir)
file(GENERATE OUTPUT ${stem}-$<CONFIG>.out INPUT ${stem}.in)
write_basic_package_version_file(${stem}-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${stem}-$<CONFIG>.out DESTINATION ${package_dir} RENAME shapewright-config.cmake)
install(FILES ${stem}-version.cmake cmake/add_operator.cmake DESTINATION ${package_dir})
