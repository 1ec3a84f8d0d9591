include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)

sw_layer(base)
sw_embed(sw_base data codes.txt)
target_link_libraries(sw_base PUBLIC Threads::Threads ${CMAKE_DL_LIBS} PRIVATE xxhash::headers)
sw_layer(tensor sw_base)
sw_layer(program sw_tensor)
target_link_libraries(sw_program PRIVATE nlohmann_json::nlohmann_json)
sw_layer(kernels sw_tensor hwy::hwy)
target_compile_options(sw_kernels PRIVATE $<$<CONFIG:Release>:-O3>)
# The kernels keep vectors in arrays, which SVE's have no size for. The others add little but code.
target_compile_definitions(sw_kernels PUBLIC
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_AVX3_DL|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND (SHAPEWRIGHT_SANITIZE OR SHAPEWRIGHT_TSAN))
  # Optimising its unrolled tiles with a check on every access takes eight minutes. Unoptimised,
  # ASan's dynamic frames would leave the stack misaligned for AVX-512 arguments.
  set_source_files_properties(kernels/pdist/distance_kernel.cc PROPERTIES
    COMPILE_OPTIONS "-O0;-mllvm;-asan-stack-dynamic-alloca=0")
endif()
sw_layer(runtime sw_program sw_kernels)
include(${PROJECT_SOURCE_DIR}/cmake/onnxruntime.cmake)
sw_layer(symbolic sw_program)
sw_layer(graph sw_tensor)
sw_layer(io sw_graph)
target_link_libraries(sw_io PRIVATE rapidjson::headers fccp::headers)
if(SHAPEWRIGHT_SANITIZE)
  # RapidJSON adds to the null pointer of an empty stack to see whether it must grow.
  set_source_files_properties(io/table/json_rows.cc PROPERTIES
    COMPILE_OPTIONS -fno-sanitize=pointer-overflow)
endif()
sw_layer(ops sw_graph sw_symbolic)
sw_layer(analysis sw_ops sw_io)
sw_layer(transform sw_analysis)
sw_layer(ascend sw_transform nlohmann_json::nlohmann_json)
sw_embed(sw_ascend data kernels.txt mindspore_ops.txt onnx_parsers.txt selectors.txt)
sw_layer(deploy sw_ascend sw_runtime)
sw_layer(rewrite sw_ascend)
sw_layer(inspect sw_ascend sw_kernels)
sw_layer(opkit sw_ascend sw_kernels sw_io nlohmann_json::nlohmann_json)
sw_embed_emulator(sw_opkit)
sw_embed(sw_opkit src/opkit/sweep reference_server.py)
sw_embed(sw_opkit ascendc/template op_kernel/my_operator.cpp op_kernel/my_operator_tiling.h
  op_host/my_operator.cpp op_test.json reference.py my_operator.json
  framework/onnx_plugin/my_operator_plugin.cc)
sw_layer(report sw_rewrite sw_inspect sw_deploy sw_opkit nlohmann_json::nlohmann_json)
sw_embed(sw_report src/report/html page.css page.js)

get_property(layers GLOBAL PROPERTY SHAPEWRIGHT_LAYERS)
# Highway includes a kernel's source again for every SIMD target.
file(GLOB_RECURSE alone kernels/*_kernel.cc kernels/convert.cc)
foreach(layer IN LISTS layers)
  sw_batch(${layer} ${alone})
  if(NOT layer MATCHES "kernels|runtime")
    sw_guide_fuzzers(${layer})
  endif()
endforeach()
