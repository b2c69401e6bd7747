find_package(Threads REQUIRED)
add_executable(c_api_test c_api_test.cpp)
target_link_libraries(c_api_test PRIVATE stsnn::stsnn Threads::Threads)
foreach(kernels portable avx2 avx512)
  add_test(NAME c_api_${kernels} COMMAND c_api_test ${CMAKE_CURRENT_SOURCE_DIR}/format_1)
  set_tests_properties(c_api_${kernels} PROPERTIES
    ENVIRONMENT STSNN_KERNELS=${kernels} SKIP_RETURN_CODE 77)
endforeach()
