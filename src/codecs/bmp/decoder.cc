#include "codecs/bmp/decoder.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "codecs/bmp/header.h"
#include "codecs/common/color_rows.h"
#include "codecs/common/samples.h"
#include "codecs/common/window_writer.h"

namespace headrace::codecs {
namespace {

// Gives the palette indices of a run-length coded image, row by row. Skipped pixels have index 0.
class RunReader {
 public:
  explicit RunReader(const BmpHeader& header) : rest_(header.pixels), bits_(header.bits) {}

  void read_row(std::span<uint8_t> row) {
    std::ranges::fill(row, 0);
    if (rows_to_skip_ > 0) rows_to_skip_--;
    if (rows_to_skip_ > 0) return;
    // The codes that end the last row and the image are often left out.
    while (x_ < row.size() || !rest_.empty()) {
      const Bytes code = take(2);
      if (code[0] > 0) {
        repeat(code[0], code[1], row);
      } else if (code[1] > kMove) {
        copy(code[1], row);
      } else if (code[1] == kMove) {
        const Bytes move = take(2);
        x_ += move[0];
        rows_to_skip_ = move[1];
        if (rows_to_skip_ > 0) return;
      } else {
        if (code[1] == kEndOfImage) rows_to_skip_ = SIZE_MAX;
        break;
      }
    }
    x_ = 0;
  }

 private:
  static constexpr uint8_t kEndOfImage = 1, kMove = 2;

  Bytes take(size_t count) {
    require(count <= rest_.size(), "the BMP is cut short");
    const Bytes taken = rest_.first(count);
    rest_ = rest_.subspan(count);
    return taken;
  }

  // Writers let runs reach into a row's padding.
  std::span<uint8_t> advance(size_t count, std::span<uint8_t> row) {
    const size_t first = std::min(x_, row.size());
    x_ += count;
    return row.subspan(first, std::min(count, row.size() - first));
  }

  void repeat(size_t count, uint8_t value, std::span<uint8_t> row) {
    const std::span<uint8_t> run = advance(count, row);
    for (size_t i = 0; i < run.size(); ++i) {
      run[i] = bits_ == 8 ? value : i % 2 == 0 ? value >> 4 : value & 15;
    }
  }

  void copy(size_t count, std::span<uint8_t> row) {
    unpack_samples(take((count * bits_ + 15) / 16 * 2).data(), bits_, advance(count, row));
  }

  Bytes rest_;
  int bits_;
  size_t x_ = 0, rows_to_skip_ = 0;
};

void look_up(const BmpHeader& header, std::span<const uint8_t> indices, uint8_t* out) {
  if (header.info.channels == 1) {
    for (const uint8_t index : indices) *out++ = header.palette[index][0];
  } else {
    for (const uint8_t index : indices) out = std::copy_n(header.palette[index].data(), 3, out);
  }
}

void apply_masks(const BmpHeader& header, const uint8_t* pixels, size_t count, uint8_t* out) {
  const size_t size = header.bits / 8, channels = header.info.channels;
  for (size_t c = 0; c < channels; ++c) {
    const uint32_t mask = header.masks[c];
    const int shift = std::countr_zero(mask) % 32;
    if (mask >> shift == 255 && shift % 8 == 0 && shift < header.bits) {
      for (size_t x = 0; x < count; ++x) out[x * channels + c] = pixels[x * size + shift / 8];
      continue;
    }
    for (size_t x = 0; x < count; ++x) {
      uint64_t pixel = 0;
      for (size_t i = 0; i < size; ++i) pixel |= uint64_t{pixels[x * size + i]} << 8 * i;
      out[x * channels + c] = (pixel & mask) * 255 / std::max(mask, 1U);
    }
  }
}

}  // namespace

ImageInfo probe_bmp(Bytes file) { return read_bmp_header(file).info; }

void decode_bmp(Bytes file, const DecodeParams& params, uint8_t* out) {
  const BmpHeader header = read_bmp_header(file);
  const ImageInfo& info = header.info;
  check_window(params, info.height, info.width);
  WindowWriter<uint8_t> writer(params, info.channels == 1 ? Colors::kGray : Colors::kRgb,
                               info.channels, out);
  const size_t x = params.window.x, count = params.window.width;
  const bool is_bgr =
      header.bits == 24 && header.masks == std::array{0xFF0000U, 0xFF00U, 0xFFU, 0U};
  std::vector<uint8_t> indices(header.bits <= 8 ? info.width : 0), row(count * info.channels);
  RunReader runs(header);

  for (int stored = 0; stored < info.height; ++stored) {
    const int y = header.top_down ? stored : info.height - 1 - stored;
    if (header.run_length) runs.read_row(indices);
    if (!writer.wants_row(y)) continue;
    if (header.bits <= 8) {
      if (!header.run_length) {
        unpack_samples<uint8_t>(&header.pixels[stored * header.pitch], header.bits, indices);
      }
      look_up(header, std::span(indices).subspan(x, count), row.data());
    } else {
      const uint8_t* pixels = &header.pixels[stored * header.pitch + x * header.bits / 8];
      if (is_bgr) {
        convert_rgb_row(pixels, count, ImageType::kBgr, row.data());  // the swap works both ways
      } else {
        apply_masks(header, pixels, count, row.data());
      }
    }
    writer.write(y, params.window.x, params.window.width, row.data());
  }
}

}  // namespace headrace::codecs
