#include "codecs/png/gpu/staging.h"

#include <algorithm>

#include "core/copy_past_cache.h"
#include "core/rounding.h"

namespace headrace::codecs::png_gpu {
namespace {

constexpr size_t kLargestImage = size_t{1} << 27;  // in bytes, inflated or not
constexpr size_t kAdlerSize = 4;

// The last four bytes, which may be spread over several chunks.
uint32_t read_adler(const png::Chunks& chunks) {
  uint32_t adler = 0;
  for (const Bytes piece : chunks.data) {
    for (const uint8_t byte : piece.last(std::min(piece.size(), kAdlerSize)))
      adler = adler << 8 | byte;
  }
  return adler;
}

const uint32_t* stage_stream(GpuQueue& gpu, const png::Chunks& chunks) {
  const auto stream = gpu.stage<std::byte>(chunks.data_size);
  std::byte* next = stream.host;
  for (const Bytes piece : chunks.data) {
    copy_past_cache(next, std::as_bytes(piece).data(), piece.size());
    next += piece.size();
  }
  return reinterpret_cast<const uint32_t*>(stream.device);
}

const uint8_t* stage_palette(GpuQueue& gpu, const png::Chunks& chunks) {
  if (chunks.layout.color_type != ColorType::kPalette) return nullptr;
  return gpu.upload<uint8_t>(chunks.full_palette());
}

}  // namespace

std::optional<png::Chunks> accept(Bytes file, const DecodeParams& params) {
  if (params.info.format != ImageFormat::kPng || file.size() > kLargestImage) return {};
  std::optional<png::Chunks> chunks = png::read_chunks(file);
  if (!chunks) return {};
  const png::Layout& layout = chunks->layout;
  check_window(params, layout.height, layout.width);
  if (layout.interlaced || (layout.row_bytes() + 1) * layout.height > kLargestImage) return {};
  if (chunks->data_size <= png::kZlibHeaderSize + kAdlerSize) return {};
  if (!png::has_plain_zlib_header(chunks->data.front())) return {};
  return chunks;
}

Plan stage(GpuQueue& gpu, const png::Chunks& chunks, const DecodeParams& params) {
  const png::Layout& layout = chunks.layout;
  const Window& window = params.window;
  const size_t chunk = chunk_bytes(layout.filter_step());
  const size_t left = static_cast<size_t>(window.x) * layout.bits_per_pixel() / 8;
  const size_t right = layout.bytes_of(window.x + window.width);
  return {.stream = stage_stream(gpu, chunks),
          .palette = stage_palette(gpu, chunks),
          .stream_bytes = static_cast<uint32_t>(chunks.data_size),
          .adler = read_adler(chunks),
          .color_type = layout.color_type,
          .bit_depth = layout.bit_depth,
          .samples_per_pixel = layout.samples_per_pixel(),
          .filter_step = layout.filter_step(),
          .pitch = static_cast<uint32_t>(layout.row_bytes() + 1),
          .reaches_end = window.y + window.height == layout.height,
          .first_chunk = static_cast<uint32_t>(left / chunk),
          .end_chunk = static_cast<uint32_t>(divide_up(right, chunk)),
          .window = window,
          .type = params.type,
          .channels = output_channels(params.info, params.type),
          .keeps_16_bits = params.dtype == DType::kUint16};
}

}  // namespace headrace::codecs::png_gpu
