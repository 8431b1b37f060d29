cmake_minimum_required(VERSION 3.25)

file(STRINGS pyproject.toml version_line REGEX "^version = ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(headrace VERSION ${version} LANGUAGES NONE)  # libraries.cmake looks for the compiler

option(HEADRACE_CUDA "Build the GPU paths if nvcc is found" ON)
option(HEADRACE_EMULATE_GPU "Run the GPU paths on the CPU, for tests; needs g++" OFF)
option(HEADRACE_PYTHON "Build the Python module" OFF)
option(HEADRACE_TESTS "Build the C++ tests and benchmarks" OFF)
option(HEADRACE_UNITY "Compile each folder as one file" ON)
option(HEADRACE_FUZZ "Build the fuzzers, with clang and HEADRACE_TESTS" OFF)
set(HEADRACE_BUNDLE "" CACHE PATH "For a release: the folder with its own FFmpeg, libcurl and CFITSIO")
set(HEADRACE_SANITIZE "" CACHE STRING "Sanitizers for host code, such as address,undefined")
set(HEADRACE_LEAVE_OUT "^$" CACHE STRING "A pattern for sources that a test build does without")

include(cmake/libraries.cmake)
include(cmake/dlpack.cmake)
include(cmake/toolchain.cmake)
include(cmake/sources.cmake)

headrace_glob(sources src/core src/kernels src/codecs src/io src/op src/ops src/graph src/exec
              src/plugin src/capi)
list(FILTER sources EXCLUDE REGEX "${HEADRACE_LEAVE_OUT}")
headrace_join(sources)

# For all that includes the headers in src.
add_library(headrace_usage INTERFACE)
target_include_directories(headrace_usage INTERFACE src include)
target_include_directories(headrace_usage SYSTEM INTERFACE ${DLPACK_HEADERS})
target_compile_definitions(headrace_usage INTERFACE HEADRACE_VERSION="${PROJECT_VERSION}")
target_link_libraries(headrace_usage INTERFACE fmt::fmt)

add_library(headrace_objects OBJECT ${sources})
set_target_properties(headrace_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(headrace_objects PRIVATE ${PROTOZERO_INCLUDE_DIR})
target_link_libraries(headrace_objects PRIVATE headrace_usage Threads::Threads JPEG::JPEG PNG::PNG
                      GIF::GIF ZLIB::ZLIB PkgConfig::HWY PkgConfig::ISAL PkgConfig::ZSTD
                      $<LINK_ONLY:simdjson::simdjson> ${codec_libraries} ${CMAKE_DL_LIBS})
set(core_sources ${sources})
list(FILTER core_sources INCLUDE REGEX "/src/core[/.]")
set_property(SOURCE ${core_sources} PROPERTY COMPILE_DEFINITIONS HEADRACE_CUDA_MAJOR=${cuda_major}
             HEADRACE_OLDEST_SM=${oldest_sm} HEADRACE_IS_BUNDLED=$<BOOL:${HEADRACE_BUNDLE}>)
set(remote_sources ${sources})
list(FILTER remote_sources INCLUDE REGEX "/src/io/remote[/.]")
set_source_files_properties(${remote_sources} PROPERTIES INCLUDE_DIRECTORIES "${CURL_INCLUDE_DIRS}")
list(FILTER sources INCLUDE REGEX "/src/codecs[/.]")
set_source_files_properties(${sources} PROPERTIES INCLUDE_DIRECTORIES "${codec_headers}")
# Lets the compiler vectorise these loops. No result changes.
set_source_files_properties(src/kernels/arithmetic/loops.cc PROPERTIES COMPILE_OPTIONS
                            "-fopenmp-simd;-fno-math-errno;-fno-trapping-math")
# The same, and each product is rounded as Pillow and OpenCV round it.
set_source_files_properties(src/kernels/adjust/cpu.cc src/kernels/color/clahe.cc PROPERTIES
                            COMPILE_OPTIONS "-O3;-ffp-contract=off;-fno-math-errno;-fno-trapping-math")
if(CMAKE_CUDA_COMPILER)
  target_link_libraries(headrace_objects PRIVATE CUDA::cudart_static)
elseif(HEADRACE_EMULATE_GPU)
  include(tests/emulator/emulate.cmake)
  headrace_emulate_gpu(headrace_objects)
endif()
if(CMAKE_CUDA_COMPILER OR HEADRACE_EMULATE_GPU)
  target_compile_definitions(headrace_usage INTERFACE HEADRACE_WITH_CUDA)
endif()

function(headrace_library name)
  add_library(${name} SHARED ${ARGN})
  target_link_libraries(${name} PUBLIC headrace_usage PRIVATE headrace_objects)
  # The CUDA runtime inside stays private, so that it cannot clash with a framework's.
  target_link_options(${name} PRIVATE LINKER:--exclude-libs,ALL LINKER:-Bsymbolic-functions
                      LINKER:-z,nodelete)
  if(NOT HEADRACE_SANITIZE)
    target_link_options(${name} PRIVATE LINKER:--no-undefined)
  endif()
endfunction()

headrace_library(headrace)
set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
target_link_options(headrace PRIVATE LINKER:--version-script=${exports})
set_property(TARGET headrace APPEND PROPERTY LINK_DEPENDS ${exports})

include(cmake/c_libraries.cmake)
include(cmake/install.cmake)

if(HEADRACE_PYTHON)
  add_subdirectory(src/python)
endif()
if(HEADRACE_TESTS)
  headrace_library(headrace_internal)  # the same code with nothing hidden; never installed
  enable_testing()
  add_subdirectory(tests/cpp)
  add_subdirectory(tests/fuzz)
  add_subdirectory(benchmarks)
endif()
