// Copies an image, and covers boxes in it with a colour or with normal noise.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "core/convert.h"
#include "kernels/common/job.h"
#include "kernels/random/draws.h"

namespace headrace::kernels {

struct ErasedBox {
  static constexpr int kMostChannels = 4;

  int top, left, height, width;
  bool is_noise;
  uint64_t stream;  // of the noise
  std::array<float, kMostChannels> color;
};

struct ErasingParams {
  bool channels_first = true;
  std::vector<ErasedBox> boxes;  // later ones cover earlier ones
};

// For uint8, float16 and float32.
void erase_boxes(const Job<ErasingParams>& job);
void erase_boxes_batch(GpuQueue& gpu, std::span<const Job<ErasingParams>> jobs);

HEADRACE_HOST_DEVICE std::array<float, 4> four_normals(uint64_t stream, int64_t index) {
  const noise::Block<uint32_t> words = noise::words_of(stream, index);
  std::array<float, 4> values{};
  noise::normal_pair(words.at[0], words.at[1], values[0], values[1]);
  noise::normal_pair(words.at[2], words.at[3], values[2], values[3]);
  return values;
}

// An item is one pixel of the box.
template <class T>
struct ErasingTask {
  T* out;
  ErasedBox box;
  int channels;
  int64_t row_stride, column_stride, channel_stride;

  static ErasingTask of(const Job<ErasingParams>& job, const ErasedBox& box) {
    const Shape &shape = job.out.shape, strides = shape.strides();
    const int rows = job.params.channels_first ? 1 : 0,
              channels = job.params.channels_first ? 0 : 2;
    return {
        job.out.as<T>(),  box, static_cast<int>(shape[channels]), strides[rows], strides[rows + 1],
        strides[channels]};
  }

  HEADRACE_HOST_DEVICE int64_t items() const { return int64_t{box.height} * box.width; }

  HEADRACE_HOST_DEVICE void operator()(int64_t item) const {
    const std::array<float, 4> values = box.is_noise ? four_normals(box.stream, item) : box.color;
    T* pixel = out + (box.top + item / box.width) * row_stride +
               (box.left + item % box.width) * column_stride;
    HEADRACE_UNROLL
    for (int c = 0; c < ErasedBox::kMostChannels; c++) {
      if (c < channels) pixel[c * channel_stride] = convert<T>(values[c]);
    }
  }
};

template <class Visit>
void visit_erasable(DType dtype, Visit visit) {
  if (dtype == DType::kUint8) return visit(uint8_t{});
  dtype == DType::kFloat16 ? visit(Half{}) : visit(float{});
}

}  // namespace headrace::kernels
