// A component's samples under the window, for one row of MCUs at a time.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "codecs/jpeg/cpu/plan.h"

namespace headrace::codecs::jpeg_cpu {

class Strip {
 public:
  // `first_mcu` is the column of MCUs at which each row of coefficients starts.
  Strip(const PlannedImage& image, int component, int first_mcu);

  // Moves down to a row of MCUs, keeping the last samples of the one before. False as for
  // `transform_blocks`.
  bool load(int mcu_row, const int16_t* coefficients);

  // The component's value for each pixel of the window in row `y` of the image. Followed by
  // kRowSlack readable bytes, and valid until the next call.
  const uint8_t* upsample(int y);

 private:
  uint8_t* row(int y) { return &samples_[(y - top_ + 1) * pitch_ + kMargin]; }

  static constexpr int kMargin = 32;  // before a row; its last byte repeats the first sample

  Plane plane_;
  Window window_;
  alignas(16) std::array<int16_t, kBlockSize> quant_;
  std::vector<uint32_t> offsets_;  // of the coefficients of the first row of blocks
  size_t pitch_;
  int top_ = 0;
  std::vector<uint8_t> samples_, upsampled_;
};

}  // namespace headrace::codecs::jpeg_cpu
