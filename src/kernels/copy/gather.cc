#include "kernels/copy/gather.h"

#include <algorithm>
#include <cstring>
#include <limits>

namespace headrace::kernels {
namespace {

constexpr int kVector = Shuffle::kBytes;

template <size_t kSize>
void pick_elements(const RowPattern& pattern, const uint8_t* in, uint8_t* out, int64_t pixels) {
  const PlanAxis channels = pattern.channels;
  const int64_t stride = pattern.pixel_stride, out_stride = pattern.pixel_bytes();
  for (int64_t c = 0; c < channels.extent; c++) {
    const bool inside = c >= channels.begin && c < channels.end;
    const uint8_t* from = inside ? in + (c - channels.begin) * channels.stride
                                 : reinterpret_cast<const uint8_t*>(&pattern.blanks[c]);
    const int64_t step = inside ? stride : 0;
#pragma GCC unroll 4
    for (int64_t x = 0; x < pixels; x++) {
      std::memcpy(out + x * out_stride + c * kSize, from + x * step, kSize);
    }
  }
}

}  // namespace

Gather::Gather(const RowPattern& pattern, std::span<const uint8_t> input)
    : pattern_(pattern), input_(input) {
  const PlanAxis& channels = pattern.channels;
  contiguous_ = pattern.pixel_stride == pattern.pixel_bytes() && !channels.pads() &&
                (channels.extent == 1 || channels.stride == pattern.element_size);
  if (contiguous_ || input.size() < kVector) return;

  const int64_t most = kVector / pattern.pixel_bytes();
  if (most > 0 && build_shuffle(most)) return;
  if (channels.extent == 1 && pattern.row_stride == pattern.element_size) {
    transpose_loop_ = find_transpose_loop(pattern.element_size);
    return;
  }
  for (int64_t pixels = most / 2; pixels * channels.extent > 2; pixels /= 2) {
    if (build_shuffle(pixels)) return;
  }
}

// Covers the input bytes of so many pixels with loads, from the lowest address up. Fails if that
// takes too many.
bool Gather::build_shuffle(int64_t pixels) {
  constexpr int64_t kCovered = std::numeric_limits<int64_t>::max();
  const PlanAxis& channels = pattern_.channels;
  Shuffle shuffle{.in_step = pixels * pattern_.pixel_stride,
                  .out_step = pixels * pattern_.pixel_bytes()};

  std::array<int64_t, kVector> sources;
  sources.fill(kCovered);
  for (int64_t x = 0, byte = 0; x < pixels; x++) {
    for (int64_t c = 0; c < channels.extent; c++, byte += pattern_.element_size) {
      if (c < channels.begin || c >= channels.end) {
        std::memcpy(&shuffle.constant[byte], &pattern_.blanks[c], pattern_.element_size);
        continue;
      }
      for (int i = 0; i < pattern_.element_size; i++) {
        sources[byte + i] = x * pattern_.pixel_stride + (c - channels.begin) * channels.stride + i;
      }
    }
  }

  for (int64_t lowest = 0; (lowest = std::ranges::min(sources)) != kCovered; shuffle.loads++) {
    if (shuffle.loads == Shuffle::kMaxLoads) return false;
    shuffle.offsets[shuffle.loads] = lowest;
    for (int byte = 0; byte < kVector; byte++) {
      const bool covered = sources[byte] < lowest + kVector;
      shuffle.picks[shuffle.loads][byte] = covered ? sources[byte] - lowest : Shuffle::kSkip;
      if (covered) sources[byte] = kCovered;
    }
  }
  shuffle_ = shuffle;
  shuffle_loop_ = find_shuffle_loop(shuffle.loads);
  shuffled_pixels_ = pixels;
  return true;
}

void Gather::operator()(int64_t offset, uint8_t* out, int64_t out_pitch, int64_t rows,
                        int64_t pixels) const {
  if (transpose_loop_ != nullptr && rows == rows_at_once()) {
    const int64_t squares = pixels / rows, done = squares * rows;
    transpose_loop_(&input_[offset], pattern_.pixel_stride, out, out_pitch, squares);
    offset += done * pattern_.pixel_stride;
    out += done * pattern_.element_size;
    pixels -= done;
  }
  for (int64_t y = 0; y < rows && pixels > 0; y++) {
    const int64_t from = offset + y * pattern_.row_stride;
    if (contiguous_) {
      std::memcpy(out + y * out_pitch, &input_[from], pixels * pattern_.pixel_bytes());
    } else if (shuffle_loop_ != nullptr) {
      shuffle_row(from, out + y * out_pitch, pixels);
    } else {
      pick_row(from, out + y * out_pitch, pixels);
    }
  }
}

void Gather::shuffle_row(int64_t offset, uint8_t* out, int64_t pixels) const {
  const int64_t in_step = shuffle_.in_step, out_step = shuffle_.out_step;
  const auto readable = [&](int64_t repetition) {
    const int64_t at = offset + repetition * in_step;
    return at + shuffle_.offsets[0] >= 0 &&
           at + shuffle_.offsets[shuffle_.loads - 1] + kVector <= std::ssize(input_);
  };
  int64_t first = 0, last = (pixels + shuffled_pixels_ - 1) / shuffled_pixels_;
  while (first < last && !readable(first)) first++;
  while (first < last && !readable(last - 1)) last--;
  if (first == last) return pick_row(offset, out, pixels);

  // The repetitions whose store would pass the end of the row go through a buffer.
  const int64_t row_bytes = pixels * pattern_.pixel_bytes();
  int64_t direct = last;
  while (direct > first && (direct - 1) * out_step + kVector > row_bytes) direct--;

  const uint8_t* in = input_.data() + offset;
  if (first > 0) pick_row(offset, out, first * shuffled_pixels_);
  shuffle_loop_(shuffle_, in + first * in_step, out + first * out_step, direct - first);
  if (direct < last) {
    std::array<uint8_t, 2 * kVector> tail;
    shuffle_loop_(shuffle_, in + direct * in_step, tail.data(), last - direct);
    std::memcpy(out + direct * out_step, tail.data(),
                std::min(last * out_step, row_bytes) - direct * out_step);
  }
  if (const int64_t left = pixels - last * shuffled_pixels_; left > 0) {
    pick_row(offset + last * in_step, out + last * out_step, left);
  }
}

void Gather::pick_row(int64_t offset, uint8_t* out, int64_t pixels) const {
  const uint8_t* in = &input_[offset];
  switch (pattern_.element_size) {
    case 1: return pick_elements<1>(pattern_, in, out, pixels);
    case 2: return pick_elements<2>(pattern_, in, out, pixels);
    case 4: return pick_elements<4>(pattern_, in, out, pixels);
    default: return pick_elements<8>(pattern_, in, out, pixels);
  }
}

}  // namespace headrace::kernels
