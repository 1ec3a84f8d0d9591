# Each example is a whole program on the public API, and runs as a test.
function(sw_example name library argument)
  add_executable(${name} ${name}.cc)
  target_link_libraries(${name} PRIVATE ${library})
  add_test(NAME example_${name} COMMAND ${name} ${argument} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

sw_example(custom_op shapewright::shapewright examples/tiny_detector.onnx)
sw_example(service shapewright::runtime tests/data/echo.plan)

add_subdirectory(scale)
