# Compilers and their flags.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
# Hot loops are vectorised by hand, so -O3 would only add build time.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${CCACHE})
endif()

set(host_flags -Wall -Wextra -Wno-missing-field-initializers -fno-semantic-interposition)
if(HEADRACE_UNITY AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  list(APPEND host_flags -Wno-subobject-linkage)  # it takes the joined files for headers
endif()
if(CMAKE_CXX_COMPILER_ID MATCHES Clang)
  list(APPEND host_flags -Wno-bitwise-instead-of-logical)  # kernels avoid branches that way
endif()
if(HEADRACE_SANITIZE)
  list(APPEND host_flags -fsanitize=${HEADRACE_SANITIZE} -fno-sanitize-recover=all -g1)
  add_link_options(-fsanitize=${HEADRACE_SANITIZE})
endif()
if(HEADRACE_FUZZ)
  list(APPEND host_flags -fsanitize=fuzzer-no-link)
  add_link_options(-fsanitize=fuzzer-no-link)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${host_flags}>")
if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  # Else products merge into sums, and crop windows and random draws differ from x86's.
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>
                      $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-ffp-contract=off>)
endif()

if(HEADRACE_CUDA AND NOT HEADRACE_EMULATE_GPU)
  check_language(CUDA)
else()
  unset(CMAKE_CUDA_COMPILER CACHE)
endif()
set(cuda_major 0)
set(oldest_sm 0)
if(CMAKE_CUDA_COMPILER)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # One architecture keeps the build short: this machine's card, or else Hopper.
    execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                    OUTPUT_VARIABLE cards ERROR_QUIET)
    string(REGEX MATCHALL "[0-9]+\\.[0-9]" cards "${cards}")
    string(REPLACE "." "" cards "${cards}")
    list(REMOVE_DUPLICATES cards)
    if(NOT cards)
      set(cards 90)
    endif()
    set(CMAKE_CUDA_ARCHITECTURES ${cards} CACHE STRING "GPU architectures to build for")
  endif()
  enable_language(CUDA)
  find_package(CUDAToolkit REQUIRED)
  if(CUDAToolkit_VERSION VERSION_LESS 12.5)  # which has cudaGetDriverEntryPointByVersion
    message(FATAL_ERROR "Headrace needs CUDA 12.5 or later, and found ${CUDAToolkit_VERSION}. Name "
            "a newer nvcc in CUDACXX, or set CMAKE_ARGS=-DHEADRACE_CUDA=OFF to build for the CPU.")
  endif()
  set(cuda_major ${CUDAToolkit_VERSION_MAJOR})
  string(REGEX MATCHALL "[0-9]+" numbers "${CMAKE_CUDA_ARCHITECTURES}")  # none in "native"
  if(numbers)
    list(SORT numbers COMPARE NATURAL)
    list(GET numbers 0 oldest_sm)
  endif()
  set(CMAKE_CUDA_STANDARD 20)
  if(CMAKE_VERSION VERSION_LESS 3.25.2)  # Debian 12's does not know that nvcc has C++20
    set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
    set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  endif()
  set(CMAKE_CUDA_RUNTIME_LIBRARY None)  # targets link the static runtime by name
  set(gpu_flags --expt-relaxed-constexpr -Xfatbin=-compress-all -Wno-deprecated-gpu-targets)
  if(cuda_major EQUAL 12)
    list(APPEND gpu_flags -Xcompiler=-Wno-attributes)  # it renames anonymous namespaces for GCC
  endif()
  if(HEADRACE_TESTS)
    list(APPEND gpu_flags -lineinfo)  # for the profiler and the sanitizer
  endif()
  add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:${gpu_flags}>")
  # fmt 9 turns constexpr off under nvcc, and then fails its own check of format strings.
  add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:-DFMT_USE_CONSTEXPR=1>)
  message(STATUS "Headrace: building for GPU architectures ${CMAKE_CUDA_ARCHITECTURES}")
else()
  message(STATUS "Headrace: building without CUDA")
endif()
