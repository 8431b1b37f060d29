// Gathers the JPEG pictures of a batch, and queues the launches that decode them.
#pragma once

#include <span>

#include "codecs/jpeg_gpu/job.h"
#include "core/gpu_queue.h"

namespace headrace::codecs::jpeg_gpu {

// Each job comes with its plan, coding, file, output and verdict, and gets the rest here.
void decode_batch(GpuQueue& gpu, std::span<Job> jobs);

}  // namespace headrace::codecs::jpeg_gpu
