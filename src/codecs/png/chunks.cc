#include "codecs/png/chunks.h"

#include <algorithm>

#include <isa-l/crc.h>

#include "codecs/common/bytes.h"

namespace headrace::codecs::png {
namespace {

constexpr size_t kSignatureSize = 8, kFieldSize = 4, kHeaderSize = 13;

uint32_t field_at(Bytes bytes, size_t at) {
  return read_number(bytes, at, kFieldSize, std::endian::big);
}

Layout read_layout(Bytes header) {
  return {.height = static_cast<int>(field_at(header, 4)),
          .width = static_cast<int>(field_at(header, 0)),
          .bit_depth = header[8],
          .color_type = static_cast<ColorType>(header[9]),
          .interlaced = header[12] != 0};
}

}  // namespace

int Layout::samples_per_pixel() const {
  switch (color_type) {
    case ColorType::kRgb: return 3;
    case ColorType::kGrayAlpha: return 2;
    case ColorType::kRgba: return 4;
    default: return 1;
  }
}

std::array<uint8_t, size_t{3} * 256> Chunks::full_palette() const {
  std::array<uint8_t, size_t{3} * 256> colors{};
  std::copy_n(palette.begin(), std::min(palette.size() / 3 * 3, colors.size()), colors.begin());
  return colors;
}

bool has_plain_zlib_header(Bytes stream) {
  if (stream.size() < kZlibHeaderSize) return false;
  const uint64_t header = read_number(stream, 0, kZlibHeaderSize, std::endian::big);
  return (header & 0x8F20) == 0x0800 && header % 31 == 0;
}

std::optional<Chunks> read_chunks(Bytes file) {
  Chunks chunks{};
  for (size_t at = kSignatureSize; at + 2 * kFieldSize <= file.size();) {
    const bool is_data = has_text_at(file, at + kFieldSize, "IDAT");
    if (!is_data && !chunks.data.empty()) return chunks;

    const size_t size = field_at(file, at), end = at + 2 * kFieldSize + size;
    if (end + kFieldSize > file.size()) break;
    const Bytes named = file.subspan(at + kFieldSize, kFieldSize + size), body = named.last(size);
    if (at == kSignatureSize) {
      if (!has_text_at(named, 0, "IHDR") || size != kHeaderSize) break;
      chunks.layout = read_layout(body);
    } else if (is_data) {
      if (crc32_gzip_refl(0, named.data(), named.size()) != field_at(file, end)) break;
      chunks.data.push_back(body);
      chunks.data_size += size;
    } else if (has_text_at(named, 0, "PLTE")) {
      chunks.palette = body;
    }
    at = end + kFieldSize;
  }
  return {};
}

}  // namespace headrace::codecs::png
