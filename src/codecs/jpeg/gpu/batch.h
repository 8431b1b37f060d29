// Gathers the JPEG images of a batch, and queues the launches that decode them.
#pragma once

#include <cstddef>
#include <span>

#include "codecs/jpeg/gpu/job.h"
#include "core/gpu_queue.h"

namespace headrace::codecs::jpeg_gpu {

constexpr size_t kArrayAlignment = 32;

constexpr size_t padded_array(size_t bytes) {
  return (bytes + kArrayAlignment - 1) / kArrayAlignment * kArrayAlignment;
}

// The working memory that is no longer needed when the first pixel is written.
inline size_t index_bytes(std::span<Job> jobs) {
  size_t total = 0;
  for (Job& job : jobs) {
    job.for_each_index_array(
        [&]<class T>(T*& /*array*/, size_t count) { total += padded_array(count * sizeof(T)); });
  }
  return total;
}

// Each job comes with its plan, coding, file, output and verdict, and gets the rest here: from
// `index_memory`, of `index_bytes`, then from `spare` as far as that goes, and then from the queue.
void decode_batch(GpuQueue& gpu, std::span<Job> jobs, std::byte* index_memory,
                  std::span<std::byte> spare);

}  // namespace headrace::codecs::jpeg_gpu
