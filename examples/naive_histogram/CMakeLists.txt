# Written as for DALI. For Headrace: headrace run cmake -B build && cmake --build build
cmake_minimum_required(VERSION 3.25)
project(naive_histogram LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CUDA_STANDARD 17)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

set(PYTHON python3 CACHE STRING "The interpreter that has nvidia.dali")
foreach(folder include lib)
  execute_process(
    COMMAND ${PYTHON} -c "import nvidia.dali as dali; print(dali.sysconfig.get_${folder}_dir())"
    OUTPUT_VARIABLE dali_${folder} OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
endforeach()

set(sources naive_histogram.cc)
include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_ARCHITECTURES 80 90 CACHE STRING "The GPUs to build for")
  enable_language(CUDA)
  list(APPEND sources naive_histogram.cu)
endif()

add_library(naivehistogram SHARED ${sources})
target_include_directories(naivehistogram PRIVATE ${dali_include}
                           ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
target_link_directories(naivehistogram PRIVATE ${dali_lib})
target_link_libraries(naivehistogram PRIVATE dali)
