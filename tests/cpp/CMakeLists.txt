find_package(GTest REQUIRED)

headrace_glob(test_sources .)
add_executable(headrace_tests ${test_sources})
target_include_directories(headrace_tests PRIVATE .)
target_compile_options(headrace_tests PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O1>)
target_link_libraries(headrace_tests PRIVATE headrace GTest::gtest_main JPEG::JPEG PNG::PNG
                      PkgConfig::HWY)
set_target_properties(headrace_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_test(NAME headrace_tests COMMAND headrace_tests)
