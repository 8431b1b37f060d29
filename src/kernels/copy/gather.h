// The part of a copy on the CPU that brings scattered input elements into output order.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "kernels/copy/plan.h"
#include "kernels/copy/shuffle.h"

namespace headrace::kernels {

// Where the elements of a row of output pixels are found. Distances are in bytes.
struct RowPattern {
  static constexpr int kMaxChannels = 16;

  int element_size = 1;
  int64_t row_stride = 0, pixel_stride = 0;
  PlanAxis channels{1, 0, 1, 0};
  std::array<uint64_t, kMaxChannels> blanks{};  // the elements for channels that are padding

  int64_t pixel_bytes() const { return channels.extent * element_size; }
};

class Gather {
 public:
  // Vectors may read any byte of `input`, and none outside.
  Gather(const RowPattern& pattern, std::span<const uint8_t> input);

  // Whether the input holds each row just as the output wants it.
  bool is_contiguous() const { return contiguous_; }

  // How many rows are best done in one call.
  int64_t rows_at_once() const {
    return transpose_loop_ != nullptr ? Shuffle::kBytes / pattern_.element_size : 1;
  }

  // `offset` is that of the first element that is read.
  void operator()(int64_t offset, uint8_t* out, int64_t out_pitch, int64_t rows,
                  int64_t pixels) const;

 private:
  bool build_shuffle(int64_t pixels);
  void shuffle_row(int64_t offset, uint8_t* out, int64_t pixels) const;
  void pick_row(int64_t offset, uint8_t* out, int64_t pixels) const;

  RowPattern pattern_;
  std::span<const uint8_t> input_;
  bool contiguous_ = false;
  TransposeLoop transpose_loop_ = nullptr;
  ShuffleLoop shuffle_loop_ = nullptr;
  Shuffle shuffle_;
  int64_t shuffled_pixels_ = 0;  // in one repetition
};

}  // namespace headrace::kernels
