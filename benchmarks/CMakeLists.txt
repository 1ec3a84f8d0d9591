add_executable(benchmark_driver driver.cc)
target_link_libraries(benchmark_driver PRIVATE shapewright::shapewright)

# The driver checks its own results, so one short run of each kind is a test.
foreach(command infer resize)
  add_test(NAME benchmark_${command}
    COMMAND benchmark_driver ${command} ${PROJECT_SOURCE_DIR}/examples/tiny_detector.onnx 1)
endforeach()

add_executable(benchmark_limit limit.cc)
target_include_directories(benchmark_limit PRIVATE .)
target_link_libraries(benchmark_limit PRIVATE sw_kernels)

add_executable(benchmark_session session.cc ../tests/unit/allocation/counted_new.cc)
target_link_libraries(benchmark_session PRIVATE sw_test_echo)
