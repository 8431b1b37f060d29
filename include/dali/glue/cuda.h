// CUDA's declarations if the toolkit is on the include path. CPU plugins compile without it.
#pragma once

#if __has_include(<cuda_runtime.h>)
#include <cuda.h>
#include <cuda_runtime.h>
#define HEADRACE_HAS_CUDA_HEADERS 1
#else
using cudaStream_t = struct CUstream_st*;
#endif
