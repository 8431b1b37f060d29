#include "codecs/jpeg/cpu/strip.h"

#include <algorithm>
#include <cstring>

#include "codecs/jpeg/cpu/idct.h"
#include "codecs/jpeg/cpu/rows.h"
#include "codecs/jpeg/header.h"

namespace headrace::codecs::jpeg_cpu {

Strip::Strip(const PlannedImage& image, int component, int first_mcu)
    : plane_(image.plan.planes[component]), window_(image.plan.window) {
  for (int k = 0; k < kBlockSize; ++k) {
    quant_[kZigzag[k]] = static_cast<int16_t>(image.coding.quant[component][k]);
  }
  // The last block repeats to fill a vector.
  offsets_.resize(divide_up(plane_.blocks_across(), kMostBlocksPerVector) * kMostBlocksPerVector);
  for (size_t i = 0; i < offsets_.size(); ++i) {
    const int x = std::min<int>(plane_.left / 8 + i, plane_.right / 8),
              mcu = x / plane_.h - first_mcu;
    offsets_[i] = kBlockSize *
                  (mcu * image.plan.scan.blocks_per_mcu + plane_.first_block_in_mcu + x % plane_.h);
  }
  pitch_ = kMargin + 8 * offsets_.size();
  samples_.resize((1 + 8 * plane_.v) * pitch_ + 1 + kRowSlack);
  if (plane_.step_x > 1 || plane_.smooth_y)
    upsampled_.resize(window_.width + 2 * plane_.step_x + kRowSlack);
}

bool Strip::load(int mcu_row, const int16_t* coefficients) {
  const int height = 8 * plane_.v, last = plane_.right - plane_.left;
  std::memcpy(row(top_ - 1) - 1, row(top_ + height - 1) - 1, last + 3);
  top_ = mcu_row * height;
  for (int y = top_; y < top_ + height; y += 8, coefficients += plane_.h * kBlockSize) {
    if (y < plane_.top || y > plane_.bottom) continue;
    if (!transform_blocks(coefficients, offsets_, quant_.data(), row(y), pitch_)) return false;
    for (int i = 0; i < 8 && plane_.smooth_x; ++i) {
      uint8_t* samples = row(y + i);
      samples[-1] = samples[0];
      samples[last + 1] = samples[last];
    }
  }
  return true;
}

const uint8_t* Strip::upsample(int y) {
  const int near_y = y / plane_.step_y, left = window_.x / plane_.step_x;
  const int samples = (window_.x + window_.width - 1) / plane_.step_x - left + 1;
  const uint8_t* near = row(near_y) + (left - plane_.left);
  if (upsampled_.empty()) return near;

  uint8_t* out = upsampled_.data();
  if (plane_.smooth_y) {
    const bool far_is_below = y % 2 != 0;
    const int far_y = std::clamp(near_y + (far_is_below ? 1 : -1), plane_.top, plane_.bottom);
    const uint8_t* far = row(far_y) + (left - plane_.left);
    if (plane_.smooth_x) {
      smooth_both_ways(near, far, samples, out);
    } else {
      smooth_down(near, far, far_is_below, samples, out);
    }
  } else if (plane_.smooth_x) {
    smooth_across(near, samples, out);
  } else {
    // Four bytes cover any step.
    for (int x = 0; x < samples; ++x) std::memset(out + x * plane_.step_x, near[x], 4);
  }
  return out + window_.x % plane_.step_x;
}

}  // namespace headrace::codecs::jpeg_cpu
