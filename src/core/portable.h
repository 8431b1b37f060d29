// Macros for code that is built with and without CUDA.
#pragma once

#ifdef __CUDACC__
#define HEADRACE_HOST_DEVICE __host__ __device__ __forceinline__
#define HEADRACE_HOST_DEVICE_NOINLINE __host__ __device__ __noinline__
#else
#define HEADRACE_HOST_DEVICE inline
#define HEADRACE_HOST_DEVICE_NOINLINE
#endif

// Before a template for both sides that may be given code for only one.
#ifdef __NVCC__
#define HEADRACE_EITHER_SIDE _Pragma("nv_exec_check_disable")
#else
#define HEADRACE_EITHER_SIDE
#endif

// For the loop that follows, on the GPU only.
#ifdef __CUDA_ARCH__
#define HEADRACE_UNROLL _Pragma("unroll")
#define HEADRACE_NO_UNROLL _Pragma("unroll 1")
#else
#define HEADRACE_UNROLL
#define HEADRACE_NO_UNROLL
#endif

// Names a function that only builds with CUDA define. Without CUDA no GPU pipeline can be built,
// so the null pointer is never called.
#ifdef HEADRACE_WITH_CUDA
#define HEADRACE_IF_CUDA(function) function
#else
#define HEADRACE_IF_CUDA(function) static_cast<decltype(&function)>(nullptr)
#endif
