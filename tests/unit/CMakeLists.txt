# Spells small ONNX files.
add_library(sw_test_proto STATIC io/proto.cc)
target_include_directories(sw_test_proto PUBLIC .)
target_link_libraries(sw_test_proto PUBLIC sw_io)

# The model of the saved plan, which needs nothing but the runtime.
add_library(sw_test_echo STATIC runtime/echo.cc)
target_include_directories(sw_test_echo PUBLIC .)
target_compile_definitions(sw_test_echo PRIVATE
  SHAPEWRIGHT_TEST_DATA="${PROJECT_SOURCE_DIR}/tests/data")
target_link_libraries(sw_test_echo PUBLIC shapewright::runtime)

# These define macros for the headers that they include, or template keys for all of their file.
file(GLOB alone emulator_host/kernels.cc emulator_host/template_keys_test.cc
  ascendc_ops/pdist_tiles_test.cc)

# One program from the sources in a folder.
function(sw_test name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cc)
  list(FILTER sources EXCLUDE REGEX "/(proto|echo)\\.cc$")
  add_executable(${name}_test ${sources})
  target_include_directories(${name}_test PRIVATE .)
  target_link_libraries(${name}_test PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  sw_batch(${name}_test ${alone})
  add_test(NAME ${name} COMMAND ${name}_test)
endfunction()

foreach(layer base tensor kernels symbolic graph analysis ascend deploy)
  sw_test(${layer} sw_${layer})
endforeach()
# The longest runs in two halves, which start first.
add_test(NAME kernels_2 COMMAND kernels_test)
set_tests_properties(kernels PROPERTIES COST 100 ENVIRONMENT "GTEST_TOTAL_SHARDS=2;GTEST_SHARD_INDEX=0")
set_tests_properties(kernels_2 PROPERTIES COST 100 ENVIRONMENT "GTEST_TOTAL_SHARDS=2;GTEST_SHARD_INDEX=1")
sw_test(io sw_test_proto)
sw_test(transform sw_transform sw_test_proto)
sw_test(report sw_report sw_test_proto)
sw_test(runtime sw_test_echo)
sw_test(allocation sw_report sw_test_proto sw_test_echo)
sw_test(memory sw_report sw_test_proto)
sw_test(op_build sw_opkit)
target_compile_definitions(op_build_test PRIVATE
  SHAPEWRIGHT_FAULTY_OPERATOR="${CMAKE_CURRENT_SOURCE_DIR}/op_build/faulty")
sw_test(emulator_host sw_emulator sw_settings)
sw_test(emulator_kernel sw_emulator nlohmann_json::nlohmann_json)
sw_test(op_test sw_opkit)
sw_test(ascendc_ops sw_emulator sw_settings)
file(GLOB shipped_hosts CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/ascendc/ops/*/op_host/*.cpp)
target_sources(ascendc_ops_test PRIVATE ${shipped_hosts})
# Findings read the source, whose path ccache may have made relative to the build folder.
set_tests_properties(emulator_kernel PROPERTIES WORKING_DIRECTORY ${PROJECT_BINARY_DIR})
