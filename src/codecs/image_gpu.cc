#include "codecs/image_gpu.h"

#include <algorithm>

namespace headrace::codecs {

struct StagedImage {
  const uint8_t* pixels;
  size_t size;
};

std::shared_ptr<const StagedImage> stage_image(GpuQueue& gpu, Bytes file,
                                               const DecodeParams& params, bool /*on_host*/) {
  const size_t size = static_cast<size_t>(params.window.height) * params.window.width *
                      output_channels(params.info, params.type);
  const auto pixels = gpu.stage<uint8_t>(size);
  decode_image(file, params, pixels.host);
  return std::make_shared<StagedImage>(StagedImage{pixels.device, size});
}

const int32_t* decode_images(GpuQueue& gpu, std::span<const DecodeJob> jobs) {
  auto* flags = gpu.readback<int32_t>(jobs.size());
  std::fill_n(flags, jobs.size(), 0);
  for (const DecodeJob& job : jobs) {
    gpu.launch([out = job.out, image = *job.image](gpu::Stream stream) {
      gpu::copy(out, image.pixels, image.size, stream);
    });
  }
  return flags;
}

}  // namespace headrace::codecs
