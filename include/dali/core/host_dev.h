// Marks functions for the host, the GPU or both, in code that a plain C++ compiler may see too.
#pragma once

#ifdef __CUDACC__
#define DALI_HOST __host__
#define DALI_DEVICE __device__
#else
#define DALI_HOST
#define DALI_DEVICE
#endif
#define DALI_HOST_DEV DALI_HOST DALI_DEVICE

// Goes before a template for both sides that some callers instantiate for the host alone.
#ifdef __NVCC__
#define DALI_NO_EXEC_CHECK _Pragma("nv_exec_check_disable")
#else
#define DALI_NO_EXEC_CHECK
#endif
