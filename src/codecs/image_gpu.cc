#include "codecs/image_gpu.h"

#include <algorithm>
#include <variant>
#include <vector>

#include "codecs/fallbacks.h"
#include "codecs/finishing.h"
#include "codecs/jpeg/plan.h"
#include "codecs/jpeg_gpu/batch.h"

namespace headrace::codecs {

// Its pointers are to GPU memory.
struct StagedImage {
  struct Jpeg {
    jpeg::Plan plan;
    const jpeg::Coding* coding;
    const uint8_t* file;
    std::optional<Finishing> finishing;
  };

  std::variant<Jpeg, Bytes> content;  // or else the window's pixels
};

std::shared_ptr<const StagedImage> stage_image(GpuQueue& gpu, Bytes file,
                                               const DecodeParams& params, bool on_host) {
  const auto staged = std::make_shared<StagedImage>();
  const std::optional<Finishing> finishing = plan_finishing(params);
  const DecodeParams& stored = finishing ? finishing->stored : params;
  if (const auto picture = on_host ? std::nullopt : jpeg::plan_picture(file, stored)) {
    const auto coding = gpu.stage<jpeg::Coding>(1);
    *coding.host = picture->coding;
    staged->content = StagedImage::Jpeg{picture->plan, coding.device, gpu.upload(file), finishing};
    return staged;
  }

  check_window(stored, params.info.height, params.info.width);
  const size_t size = static_cast<size_t>(params.window.height) * params.window.width *
                      output_channels(params.info, params.type) * size_of(params.dtype);
  const auto pixels = gpu.stage<uint8_t>(size);
  DecodeParams accurate = params;
  accurate.fast_idct = false;  // the bytes must not depend on who decodes them
  decode_image(file, accurate, pixels.host);
  fallbacks.to_host++;
  staged->content = Bytes(pixels.device, size);
  return staged;
}

const int32_t* decode_images(GpuQueue& gpu, std::span<const DecodeJob> jobs) {
  auto* flags = gpu.readback<int32_t>(jobs.size());
  std::fill_n(flags, jobs.size(), 0);
  std::vector<jpeg_gpu::Job> jpegs;
  jpegs.reserve(jobs.size());
  std::vector<kernels::CopyJob> copies;
  std::vector<Array<uint8_t>> unfinished;
  for (size_t i = 0; i < jobs.size(); ++i) {
    const auto& content = jobs[i].image->content;
    if (const auto* jpeg = std::get_if<StagedImage::Jpeg>(&content)) {
      uint8_t* out = jobs[i].out;
      if (jpeg->finishing) {
        kernels::CopyJob& copy = copies.emplace_back(jpeg->finishing->copy);
        copy.out.data = out;
        copy.in.data = out = unfinished.emplace_back(gpu.scratch<uint8_t>(copy.in.bytes())).data();
      }
      jpegs.push_back({.plan = jpeg->plan,
                       .coding = jpeg->coding,
                       .file = jpeg->file,
                       .out = out,
                       .verdict = flags + i});
    } else {
      gpu.launch([out = jobs[i].out, pixels = std::get<Bytes>(content)](gpu::Stream stream) {
        gpu::copy(out, pixels.data(), pixels.size(), stream);
      });
    }
  }
  jpeg_gpu::decode_batch(gpu, jpegs);
  if (!copies.empty()) kernels::copy_batch(gpu, copies);
  return flags;
}

}  // namespace headrace::codecs
