// Decodes a batch of images into GPU memory, with the same bytes as `decode_image`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <variant>

#include "codecs/common/finishing.h"
#include "codecs/image.h"
#include "codecs/jpeg/gpu/staging.h"
#include "codecs/png/gpu/job.h"
#include "core/gpu_queue.h"

namespace headrace::codecs {

// Whether the GPU would do the decoding, and not the host.
bool decodes_on_gpu(Bytes file, const DecodeParams& params);

// An image whose host work is done.
struct StagedImage {
  // The staged copy of the file, if it has one.
  void* file_copy() const {
    const auto* baseline = std::get_if<jpeg_gpu::StagedBaseline>(&work);
    return baseline != nullptr ? baseline->file.host : nullptr;
  }

  Fallbacks fallbacks;

  // The rest is for `decode_images`.
  struct Pixels {
    uint8_t* device;  // the host has decoded them
  };
  using Progressive = std::unique_ptr<jpeg_gpu::StagedProgressive>;
  using Work = std::variant<Pixels, jpeg_gpu::StagedBaseline, Progressive, png_gpu::Plan>;

  Work work;
  size_t pixel_bytes;
  std::unique_ptr<const Finishing> finishing;  // rare, and large
};

// Does the host's share for one image; safe on any thread. An image that the GPU cannot decode,
// and any with `on_host`, is decoded here and staged as pixels.
StagedImage stage_image(GpuQueue& gpu, Bytes file, const DecodeParams& params, bool on_host);

struct DecodeJob {
  const StagedImage* image;
  uint8_t* out;  // in GPU memory, aligned only for its type. If null, it is set to temporary memory
};

struct Decoding {
  // One for each job, to read once the GPU is done. Nonzero means that the GPU gave up on the
  // image and its output is undefined: stage it again `on_host`, for its pixels or its error.
  const int32_t* gave_up;

  Array<std::byte> temporary;  // to be held until the launches that read it have been queued
};

// `spare` is GPU memory that may be overwritten, such as an output that later launches will fill.
Decoding decode_images(GpuQueue& gpu, std::span<DecodeJob> jobs, std::span<std::byte> spare = {});

}  // namespace headrace::codecs
