// Decodes a batch of pictures into GPU memory, with the same bytes as `decode_image`.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "codecs/image.h"
#include "core/gpu_queue.h"

namespace headrace::codecs {

// A picture whose host work is done.
struct StagedImage;

// Does the host's share for one picture; safe on any thread. A picture that the GPU cannot decode,
// and any with `on_host`, is decoded here and staged as pixels.
std::shared_ptr<const StagedImage> stage_image(GpuQueue& gpu, Bytes file,
                                               const DecodeParams& params, bool on_host);

struct DecodeJob {
  const StagedImage* image;
  uint8_t* out;  // in GPU memory, aligned only for its type
};

// Returns a flag for each job, to read once the GPU is done. Nonzero means that the GPU gave up on
// the picture and its output is undefined: stage it again `on_host`, for its pixels or its error.
const int32_t* decode_images(GpuQueue& gpu, std::span<const DecodeJob> jobs);

}  // namespace headrace::codecs
