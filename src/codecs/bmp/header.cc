#include "codecs/bmp/header.h"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "codecs/common/bytes.h"

namespace headrace::codecs {
namespace {

enum Compression : uint8_t { kNone, kRuns8, kRuns4, kMasks, kMasksWithAlpha = 6 };

constexpr size_t kFileHeader = 14, kOldHeader = 12, kShortestOs2Header = 16;
constexpr size_t kUsualHeader = 40, kHeaderWithAlpha = 56;

// Returns where they end, which is after the header if that is the usual one.
size_t read_masks(Bytes file, size_t header_size, uint64_t compression, BmpHeader& header) {
  constexpr size_t kStart = kFileHeader + kUsualHeader;
  const size_t count = compression == kMasksWithAlpha || header_size >= kHeaderWithAlpha ? 4 : 3;
  for (size_t c = 0; c < count; ++c) header.masks[c] = read_number(file, kStart + 4 * c, 4);
  // Some writers leave all the masks of the usual order zero.
  if (header.bits == 32 && header.masks == std::array<uint32_t, 4>{}) {
    header.masks = {0xFF0000, 0xFF00, 0xFF, 0xFF000000};
  }
  for (const uint32_t mask : header.masks) {
    require(
        mask == 0 || std::countl_zero(mask) + std::popcount(mask) + std::countr_zero(mask) == 32,
        "the BMP is damaged: the bits of its colour mask {:#x} are not in a row", mask);
  }
  return kStart + 4 * count;
}

// Returns the number of channels.
int read_palette(Bytes file, size_t start, size_t entry_size, size_t count, BmpHeader& header) {
  bool is_gray = true;
  for (size_t i = 0; i < count; ++i) {
    const uint64_t color = read_number(file, start + i * entry_size, 3);
    const uint8_t red = color >> 16, green = color >> 8, blue = color;
    header.palette[i] = {red, green, blue};
    is_gray &= red == green && green == blue;
  }
  return is_gray ? 1 : 3;
}

void check_claimed_size(const BmpHeader& header, size_t file_size) {
  const uint64_t height = header.info.height, width = header.info.width,
                 size = header.pixels.size();
  // Two bytes make a run of 255 pixels. Skipping has no such floor, and gets 64 megapixels of room.
  // Rows that are stored whole may lack the padding after the last one.
  const uint64_t last_row = (width * header.bits + 7) / 8;
  const bool fits = header.run_length
                        ? height * width <= 128 * size + (64 << 20)
                        : last_row <= size && height - 1 <= (size - last_row) / header.pitch;
  require_room(fits, "BMP", header.info.height, header.info.width, file_size);
}

}  // namespace

BmpHeader read_bmp_header(Bytes file) {
  const auto field = [&](size_t at, size_t size) { return read_number(file, at, size); };
  const size_t header_size = field(14, 4);
  const bool is_old = header_size == kOldHeader;
  require(is_old || (header_size >= kShortestOs2Header && header_size <= 124),
          "BMP images with a header of {} bytes are not supported", header_size);

  const int64_t width = static_cast<int32_t>(is_old ? field(18, 2) : field(18, 4));
  const int64_t height = static_cast<int32_t>(is_old ? field(20, 2) : field(22, 4));
  require(width > 0 && height != 0 && height != INT32_MIN, "the BMP claims a size of {}x{}", width,
          height);
  const int bits = static_cast<int>(field(is_old ? 24 : 28, 2));
  // OS/2 lets a header end early.
  const auto optional = [&](size_t at) {
    return at + 4 <= kFileHeader + header_size ? field(at, 4) : 0;
  };
  const uint64_t compression = optional(30);
  const bool run_length =
      (compression == kRuns8 && bits == 8) || (compression == kRuns4 && bits == 4);
  const bool has_masks =
      (compression == kMasks || compression == kMasksWithAlpha) && (bits == 16 || bits >= 24);
  require((bits == 24 || (bits <= 32 && std::has_single_bit(static_cast<unsigned>(bits)))) &&
              (compression == kNone || run_length || has_masks),
          "BMP images of {} bits a pixel with compression {} are not supported", bits, compression);

  BmpHeader header{
      .info = {ImageFormat::kBmp, static_cast<int>(std::abs(height)), static_cast<int>(width), 3},
      .bits = bits,
      .top_down = height < 0,
      .run_length = run_length,
      .pitch = static_cast<size_t>(width * bits + 31) / 32 * 4};
  size_t end = kFileHeader + header_size;
  const size_t pixels_at = field(10, 4);
  if (has_masks) {
    end = std::max(end, read_masks(file, header_size, compression, header));
    if (header.masks[3] != 0) header.info.channels = 4;
  } else if (bits == 16) {
    header.masks = {0x7C00, 0x3E0, 0x1F};
  } else if (bits > 16) {
    header.masks = {0xFF0000, 0xFF00, 0xFF};
  } else {
    const size_t entry_size = is_old ? 3 : 4, claimed = optional(46);
    size_t count = std::min<size_t>(claimed == 0 ? SIZE_MAX : claimed, size_t{1} << bits);
    if (pixels_at > end) count = std::min(count, (pixels_at - end) / entry_size);
    require(count > 0, "the BMP is damaged: it has no palette");
    header.info.channels = read_palette(file, end, entry_size, count, header);
    end += count * entry_size;
  }
  // Some writers leave the offset of the pixels zero, or forget the palette in it.
  header.pixels = file.subspan(std::min(std::max(pixels_at, end), file.size()));
  check_claimed_size(header, file.size());
  return header;
}

}  // namespace headrace::codecs
