#include "codecs/png/cpu/row_writer.h"

#include <algorithm>
#include <cstring>
#include <type_traits>

#include "core/rounding.h"

namespace headrace::codecs::png_cpu {
namespace {

using png::ColorType;

bool is_gray(ColorType type) { return type == ColorType::kGray || type == ColorType::kGrayAlpha; }

std::vector<std::array<uint8_t, 8>> unpack_every_byte(const png::Layout& layout) {
  const int bits = layout.bit_depth, largest = (1 << bits) - 1;
  const int scale = layout.color_type == ColorType::kGray ? 255 / largest : 1;
  std::vector<std::array<uint8_t, 8>> samples(256);
  for (int byte = 0; byte < std::ssize(samples); ++byte) {
    for (int i = 0; i < 8 / bits; ++i) {
      samples[byte][i] = (byte >> (8 - bits * (i + 1)) & largest) * scale;
    }
  }
  return samples;
}

}  // namespace

template <class T>
RowWriter<T>::RowWriter(const png::Chunks& chunks, const DecodeParams& params, uint8_t* out)
    : layout_(chunks.layout),
      window_(params.window),
      writer_(params, is_gray(layout_.color_type) ? Colors::kGray : Colors::kRgb,
              layout_.color_type == ColorType::kPalette ? 3 : layout_.samples_per_pixel(), out) {
  const size_t width = window_.width;
  if (layout_.bit_depth == 16) samples_.resize(width * layout_.samples_per_pixel());
  if (layout_.bit_depth < 8) {
    samples_.resize(width + 2 * sizeof(unpacked_[0]));  // whole bytes reach past both ends
    unpacked_ = unpack_every_byte(layout_);
  }
  if (layout_.color_type != ColorType::kPalette) return;
  colors_.resize(3 * width + 1);
  const auto rgb = chunks.full_palette();
  for (size_t i = 0; i < palette_.size(); ++i) std::copy_n(&rgb[3 * i], 3, palette_[i].begin());
}

template <class T>
const T* RowWriter<T>::unpack(const uint8_t* row) {
  const int bits = layout_.bit_depth;
  const size_t first = static_cast<size_t>(window_.x) * layout_.samples_per_pixel();
  if (bits == 16) {
    const uint8_t* stored = row + 2 * first;
    for (T& sample : samples_) {
      sample = sizeof(T) == 1 ? stored[0] : stored[0] << 8 | stored[1];
      stored += 2;
    }
  } else if (bits < 8) {
    const size_t per_byte = 8 / bits, end = divide_up(first + window_.width, per_byte);
    T* out = samples_.data();
    for (size_t at = first / per_byte; at < end; ++at, out += per_byte) {
      std::memcpy(out, &unpacked_[row[at]], sizeof(unpacked_[0]));
    }
    return samples_.data() + first % per_byte;
  } else if constexpr (std::is_same_v<T, uint8_t>) {
    return row + first;
  }
  return samples_.data();
}

template <class T>
void RowWriter<T>::write(int y, const uint8_t* row) {
  if (!writer_.wants_row(y)) return;
  const T* pixels = unpack(row);
  if constexpr (std::is_same_v<T, uint8_t>) {
    if (!colors_.empty()) {
      look_up_row(pixels, window_.width, palette_, 3, colors_.data());
      pixels = colors_.data();
    }
  }
  writer_.write(y, window_.x, window_.width, pixels);
}

template class RowWriter<uint8_t>;
template class RowWriter<uint16_t>;

}  // namespace headrace::codecs::png_cpu
