#include "codecs/gpu_image.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "codecs/jpeg/gpu/batch.h"

namespace headrace::codecs {
namespace {

// Aligned images let kernels use their widest loads and stores.
size_t padded_pixel_bytes(const StagedImage& image) {
  return (image.pixel_bytes + 127) / 128 * 128;
}

// No pixel is written until the index has served, so the two share their memory.
Array<std::byte> place_temporary_pixels(GpuQueue& gpu, std::span<DecodeJob> jobs,
                                        size_t index_bytes) {
  const auto needs_place = [](const DecodeJob& job) { return !job.out && job.image->plan; };
  size_t bytes = 0;
  for (const DecodeJob& job : jobs) bytes += needs_place(job) ? padded_pixel_bytes(*job.image) : 0;
  Array<std::byte> memory = gpu.scratch<std::byte>(std::max(bytes, index_bytes));
  auto* next = reinterpret_cast<uint8_t*>(memory.data());
  for (DecodeJob& job : jobs) {
    if (needs_place(job)) job.out = std::exchange(next, next + padded_pixel_bytes(*job.image));
  }
  return memory;
}

void deliver_staged_pixels(GpuQueue& gpu, DecodeJob& job) {
  uint8_t* pixels = job.image->data.device;
  if (job.out == nullptr) {
    job.out = pixels;
    return;
  }
  gpu.launch([out = job.out, pixels, bytes = job.image->pixel_bytes](gpu::Stream stream) {
    gpu::copy(out, pixels, bytes, stream);
  });
}

}  // namespace

bool decodes_on_gpu(Bytes file, const DecodeParams& params) {
  const std::optional<Finishing> finishing = plan_finishing(params);
  return jpeg::plan_image(file, finishing ? finishing->stored : params).has_value();
}

StagedImage stage_image(GpuQueue& gpu, Bytes file, const DecodeParams& params, bool on_host) {
  std::optional<Finishing> finishing = plan_finishing(params);
  const DecodeParams& stored = finishing ? finishing->stored : params;
  const auto planned = on_host ? std::nullopt : jpeg::plan_image(file, stored);
  if (!planned) check_window(stored, params.info.height, params.info.width);
  const size_t bytes = static_cast<size_t>(params.window.height) * params.window.width *
                       output_channels(params.info, params.type) * size_of(params.dtype);
  if (planned) {
    return {{},
            gpu.stage_copy(file),
            bytes,
            planned->plan,
            gpu.upload(std::span(&planned->coding, 1)),
            finishing ? std::make_unique<Finishing>(std::move(*finishing)) : nullptr};
  }

  const auto pixels = gpu.stage<uint8_t>(bytes);
  DecodeParams accurate = params;
  accurate.fast_idct = false;  // the bytes must not depend on who decodes them
  Fallbacks fallbacks = decode_image(file, accurate, pixels.host);
  fallbacks.to_host = true;
  return {fallbacks, pixels, bytes};
}

Decoding decode_images(GpuQueue& gpu, std::span<DecodeJob> jobs, std::span<std::byte> spare) {
  auto* flags = gpu.readback<int32_t>(jobs.size());
  std::fill_n(flags, jobs.size(), 0);
  std::vector<jpeg_gpu::Job> jpegs;
  jpegs.reserve(jobs.size());
  for (size_t i = 0; i < jobs.size(); ++i) {
    const StagedImage& image = *jobs[i].image;
    if (!image.plan) continue;
    jpegs.push_back({*image.plan, image.coding, image.data.device});
    jpegs.back().verdict = flags + i;
  }
  Array<std::byte> temporary = place_temporary_pixels(gpu, jobs, jpeg_gpu::index_bytes(jpegs));

  std::vector<kernels::CopyJob> copies;
  std::vector<Array<uint8_t>> unfinished;
  auto jpeg = jpegs.begin();
  for (DecodeJob& job : jobs) {
    if (!job.image->plan) {
      deliver_staged_pixels(gpu, job);
    } else if (job.image->finishing) {
      kernels::CopyJob& copy = copies.emplace_back(job.image->finishing->copy);
      copy.out.data = job.out;
      copy.in.data = unfinished.emplace_back(gpu.scratch<uint8_t>(copy.in.bytes())).data();
      jpeg++->out = copy.in.as<uint8_t>();
    } else {
      jpeg++->out = job.out;
    }
  }
  jpeg_gpu::decode_batch(gpu, jpegs, temporary.data(), spare);
  if (!copies.empty()) kernels::copy_batch(gpu, copies);
  return {flags, std::move(temporary)};
}

}  // namespace headrace::codecs
