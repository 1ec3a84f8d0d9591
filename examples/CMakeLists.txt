# Each example is a whole program on the public API, and runs as a test.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE shapewright::shapewright)
  add_test(NAME example_${name} COMMAND ${name} examples/tiny_detector.onnx
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()
