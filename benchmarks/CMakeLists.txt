# Each C++ file here is a program of its own: copy_kernel.cc becomes build/bench_copy_kernel.
file(GLOB programs CONFIGURE_DEPENDS *.cc)
list(FILTER programs EXCLUDE REGEX "/nvjpeg_peer\\.cc$")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
foreach(source IN LISTS programs)
  cmake_path(GET source STEM name)
  add_executable(bench_${name} ${source})
  target_link_libraries(bench_${name} PRIVATE headrace_internal)
endforeach()

if(TARGET CUDA::nvjpeg)
  add_executable(bench_nvjpeg_peer EXCLUDE_FROM_ALL nvjpeg_peer.cc)
  target_link_libraries(bench_nvjpeg_peer PRIVATE CUDA::nvjpeg CUDA::cudart Threads::Threads)
endif()
