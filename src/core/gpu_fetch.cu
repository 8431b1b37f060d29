#include <cstdint>

#include "core/gpu.h"

namespace headrace::gpu {
namespace {

constexpr unsigned kFetchThreads = 256;

__global__ void fetch_words(uint4* to, const uint4* from, size_t count) {
  const size_t index = size_t{blockIdx.x} * kFetchThreads + threadIdx.x;
  if (index < count) to[index] = from[index];
}

}  // namespace

void fetch(void* to, const void* pinned, size_t bytes, Stream stream) {
  const size_t count = bytes / sizeof(uint4);
  if (count == 0) return;
  const auto blocks = static_cast<unsigned>((count + kFetchThreads - 1) / kFetchThreads);
  fetch_words<<<blocks, kFetchThreads, 0, stream>>>(static_cast<uint4*>(to),
                                                    static_cast<const uint4*>(pinned), count);
}

}  // namespace headrace::gpu
