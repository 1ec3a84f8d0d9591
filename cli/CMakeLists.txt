add_executable(shapewright_cli main.cc commands.cc)
set_target_properties(shapewright_cli PROPERTIES OUTPUT_NAME shapewright)
target_compile_definitions(shapewright_cli PRIVATE SHAPEWRIGHT_VERSION="${PROJECT_VERSION}")
target_link_libraries(shapewright_cli PRIVATE sw_report CLI11::CLI11)
