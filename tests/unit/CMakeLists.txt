include(GoogleTest)

# One program per layer, from the folder of the same name.
foreach(layer base tensor symbolic graph io ops analysis target report)
  file(GLOB sources CONFIGURE_DEPENDS ${layer}/*.cc)
  if(sources)
    add_executable(${layer}_test ${sources})
    target_include_directories(${layer}_test PRIVATE .)
    target_link_libraries(${layer}_test PRIVATE sw_${layer} GTest::gmock GTest::gtest_main)
    add_test(NAME ${layer} COMMAND ${layer}_test)
  endif()
endforeach()
