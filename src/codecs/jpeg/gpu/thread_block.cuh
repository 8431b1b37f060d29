// What the threads of a block do together, in several of the decoder's kernels.
#pragma once

#include <cstdint>

#include "codecs/jpeg/gpu/job.h"

namespace headrace::codecs::jpeg_gpu {

// Another block may fail the job at any moment, so the threads have to agree on what they saw.
__device__ inline bool has_failed(const Job& job) { return __syncthreads_or(*job.failed) != 0; }

// Both are aligned to 16 bytes. Rounds up to a multiple of that; a barrier must follow.
__device__ inline void copy_together(void* to, const void* from, uint32_t bytes) {
#pragma unroll 4
  for (uint32_t i = threadIdx.x; i < (bytes + 15) / 16; i += blockDim.x) {
    static_cast<uint4*>(to)[i] = static_cast<const uint4*>(from)[i];
  }
}

}  // namespace headrace::codecs::jpeg_gpu
