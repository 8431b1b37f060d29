// Turns CUDA's result codes into errors. Only for files that are built with CUDA.
#pragma once

#include <cuda_runtime_api.h>

namespace headrace::gpu {

void check(cudaError_t result);

}  // namespace headrace::gpu
