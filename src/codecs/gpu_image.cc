#include "codecs/gpu_image.h"

#include <optional>
#include <utility>

#include "codecs/png/gpu/staging.h"

namespace headrace::codecs {
namespace {

// Nothing if none of the GPU's decoders takes the file.
std::optional<StagedImage::Work> stage_for_gpu(GpuQueue& gpu, Bytes file,
                                               const DecodeParams& params) {
  if (const auto image = jpeg::plan_image(file, params)) return jpeg_gpu::stage(gpu, *image, file);
  if (auto image = jpeg::plan_progressive(file, params)) {
    return jpeg_gpu::stage(gpu, std::move(*image));
  }
  if (const auto chunks = png_gpu::accept(file, params))
    return png_gpu::stage(gpu, *chunks, params);
  return {};
}

}  // namespace

bool decodes_on_gpu(Bytes file, const DecodeParams& params) {
  const std::optional<Finishing> finishing = plan_finishing(params);
  const DecodeParams& stored = finishing ? finishing->stored : params;
  return jpeg::plan_image(file, stored) || jpeg::plan_progressive(file, stored) ||
         png_gpu::accept(file, stored);
}

StagedImage stage_image(GpuQueue& gpu, Bytes file, const DecodeParams& params, bool on_host) {
  std::optional<Finishing> finishing = plan_finishing(params);
  const DecodeParams& stored = finishing ? finishing->stored : params;
  check_window(stored, params.info.height, params.info.width);
  const size_t bytes = static_cast<size_t>(params.window.height) * params.window.width *
                       output_channels(params.info, params.type) * size_of(params.dtype);
  if (auto work = on_host ? std::nullopt : stage_for_gpu(gpu, file, stored)) {
    return {{},
            std::move(*work),
            bytes,
            finishing ? std::make_unique<Finishing>(std::move(*finishing)) : nullptr};
  }

  const auto pixels = gpu.stage<uint8_t>(bytes);
  DecodeParams accurate = params;
  accurate.fast_idct = false;  // the bytes must not depend on who decodes them
  Fallbacks fallbacks = decode_image(file, accurate, pixels.host);
  fallbacks.to_host = true;
  return {fallbacks, StagedImage::Pixels{pixels.device}, bytes};
}

}  // namespace headrace::codecs
