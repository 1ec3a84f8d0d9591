shapewright_add_operator(scale_operator . SOCS Ascend910B3)

add_executable(scale_test scale_test.cc)
target_link_libraries(scale_test PRIVATE scale_operator)
add_test(NAME example_scale COMMAND scale_test)
