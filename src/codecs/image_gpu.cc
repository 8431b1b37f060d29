#include "codecs/image_gpu.h"

#include <algorithm>
#include <variant>
#include <vector>

#include "codecs/jpeg_gpu/batch.h"
#include "codecs/jpeg_gpu/plan.h"

namespace headrace::codecs {

// Its pointers are to GPU memory.
struct StagedImage {
  struct Jpeg {
    jpeg_gpu::Plan plan;
    const jpeg_gpu::Coding* coding;
    const uint8_t* file;
  };

  std::variant<Jpeg, Bytes> content;  // or else the window's pixels
};

std::shared_ptr<const StagedImage> stage_image(GpuQueue& gpu, Bytes file,
                                               const DecodeParams& params, bool on_host) {
  const auto staged = std::make_shared<StagedImage>();
  if (const auto picture = on_host ? std::nullopt : jpeg_gpu::plan_picture(file, params)) {
    const auto coding = gpu.stage<jpeg_gpu::Coding>(1);
    *coding.host = picture->coding;
    staged->content = StagedImage::Jpeg{picture->plan, coding.device, gpu.upload(file)};
    return staged;
  }

  check_window(params, params.info.height, params.info.width);
  const size_t size = static_cast<size_t>(params.window.height) * params.window.width *
                      output_channels(params.info, params.type);
  const auto pixels = gpu.stage<uint8_t>(size);
  DecodeParams accurate = params;
  accurate.fast_idct = false;  // the bytes must not depend on who decodes them
  decode_image(file, accurate, pixels.host);
  staged->content = Bytes(pixels.device, size);
  return staged;
}

const int32_t* decode_images(GpuQueue& gpu, std::span<const DecodeJob> jobs) {
  auto* flags = gpu.readback<int32_t>(jobs.size());
  std::fill_n(flags, jobs.size(), 0);
  std::vector<jpeg_gpu::Job> jpegs;
  jpegs.reserve(jobs.size());
  for (size_t i = 0; i < jobs.size(); ++i) {
    const auto& content = jobs[i].image->content;
    if (const auto* jpeg = std::get_if<StagedImage::Jpeg>(&content)) {
      jpegs.push_back({.plan = jpeg->plan,
                       .coding = jpeg->coding,
                       .file = jpeg->file,
                       .out = jobs[i].out,
                       .verdict = flags + i});
    } else {
      gpu.launch([out = jobs[i].out, pixels = std::get<Bytes>(content)](gpu::Stream stream) {
        gpu::copy(out, pixels.data(), pixels.size(), stream);
      });
    }
  }
  jpeg_gpu::decode_batch(gpu, jpegs);
  return flags;
}

}  // namespace headrace::codecs
