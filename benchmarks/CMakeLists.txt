# Each C++ file here is a program of its own: copy_kernel.cc becomes build/bench_copy_kernel.
file(GLOB programs CONFIGURE_DEPENDS *.cc)
foreach(source IN LISTS programs)
  cmake_path(GET source STEM name)
  add_executable(bench_${name} ${source})
  target_link_libraries(bench_${name} PRIVATE headrace)
  set_target_properties(bench_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endforeach()
