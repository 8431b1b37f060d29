// Resampling that gives the bytes of Pillow's Image.resize: weights from doubles, 22 fractional
// bits, windows that end at the region's edge, and whole levels between the two passes.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "core/portable.h"
#include "kernels/resample/filter.h"
#include "kernels/resample/resample.h"

namespace headrace::kernels::resampling {

constexpr int kPillowBits = 22, kPillowRounding = 1 << (kPillowBits - 1);

// The inputs that one output reads, counted from the start of the axis's span.
struct PillowWindow {
  int start, taps;
};

class PillowAxis {
 public:
  PillowAxis(const ResampleAxis& axis, int64_t out_size);

  HEADRACE_HOST_DEVICE int out_size() const { return out_size_; }
  int shrinkage() const { return region_size_ - whole_size_; }

  // The part of the input that is read.
  AxisFilter::Span span() const { return {region_start_ + span_.begin, region_start_ + span_.end}; }

  // Room for one output's weights, in whole fours.
  HEADRACE_HOST_DEVICE int pitch() const { return pitch_; }

  // Fills in every `workers`-th output of the two tables. Spare weights are zero.
  HEADRACE_HOST_DEVICE void tabulate(int worker, int workers, PillowWindow* windows,
                                     int32_t* weights) const {
    if (filter_ == Interpolation::kNearest && worker == 0) tabulate_nearest(windows);
    for (int i = worker; i < out_size_; i += workers) {
      int32_t* own = weights + int64_t{slot(i)} * pitch_;
      for (int k = 0; k < pitch_; k++) own[k] = 0;
      if (filter_ == Interpolation::kNearest) {
        own[0] = 1 << kPillowBits;
      } else {
        windows[slot(i)] = write_weights(first_ + i, own);
      }
    }
  }

 private:
  // Outputs are tabulated in the region's direction.
  HEADRACE_HOST_DEVICE int slot(int i) const { return is_mirrored_ ? out_size_ - 1 - i : i; }

  HEADRACE_HOST_DEVICE double centre(int output) const {
    return rounded_product(output + 0.5, scale_);
  }

  HEADRACE_HOST_DEVICE AxisFilter::Span reach(int output) const {
    return {std::max(static_cast<int>(std::floor(centre(output) - support_ + 0.5)), 0),
            std::min(static_cast<int>(std::floor(centre(output) + support_ + 0.5)), region_size_)};
  }

  // Pillow adds up its steps, and the rounding of that sum settles ties.
  HEADRACE_HOST_DEVICE void tabulate_nearest(PillowWindow* windows) const {
    double position = scale_ / 2;
    for (int i = -first_; i < out_size_; i++, position += scale_) {
      const int input = std::min(static_cast<int>(position), span_.end - 1);
      if (i >= 0) windows[slot(i)] = {std::max(input - span_.begin, 0), 1};
    }
  }

  HEADRACE_HOST_DEVICE PillowWindow write_weights(int output, int32_t* weights) const {
    const AxisFilter::Span inputs = reach(output);
    const auto weight_of = [&](int k) {
      return weight(rounded_product(inputs.begin + k - centre(output) + 0.5, inverse_stretch_));
    };
    double total = 0;
    for (int k = 0; k < inputs.size(); k++) total += weight_of(k);
    for (int k = 0; k < inputs.size(); k++) {
      const double scaled = weight_of(k) / total * (1 << kPillowBits);
      weights[k] = static_cast<int32_t>(scaled + (scaled < 0 ? -0.5 : 0.5));
    }
    return {inputs.begin - span_.begin, inputs.size()};
  }

  HEADRACE_HOST_DEVICE double weight(double distance) const {
    const double x = std::abs(distance);
    if (filter_ == Interpolation::kLanczos3)
      return x < 3 ? rounded_product(sinc(x), sinc(x / 3)) : 0;
    if (filter_ != Interpolation::kCubic) return x < 1 ? 1 - x : 0;
    if (x < 1) return rounded_product(rounded_product(rounded_product(1.5, x) - 2.5, x), x) + 1;
    return x < 2 ? (rounded_product(rounded_product(x - 5, x) + 8, x) - 4) * -0.5 : 0;
  }

  static HEADRACE_HOST_DEVICE double sinc(double x) {
    const double angle = x * std::numbers::pi;
    return x == 0 ? 1 : std::sin(angle) / angle;
  }

  Interpolation filter_;
  bool is_mirrored_;
  int region_start_, region_size_, whole_size_;
  int first_, out_size_;  // the outputs that are made, counted in the region's direction
  int pitch_;
  double scale_, support_, inverse_stretch_;
  AxisFilter::Span span_;  // within the region
};

// Filters the middle axis of `outer` x any x `inner` bytes, into a packed result.
struct PillowPass {
  const uint8_t* in;
  uint8_t* out;
  const PillowWindow* windows;
  const int32_t* weights;
  int pitch;
  int outer, in_size, out_size, inner;
  int64_t in_outer_stride, in_stride;

  // Makes `count` neighbouring bytes of one output, at most four.
  HEADRACE_HOST_DEVICE void make_bytes(int line, int output, int first, int count) const {
    const PillowWindow window = windows[output];
    const int32_t* own = weights + int64_t{output} * pitch;
    const uint8_t* bytes = in + line * in_outer_stride + window.start * in_stride + first;
    int sums[4] = {kPillowRounding, kPillowRounding, kPillowRounding, kPillowRounding};
    for (int k = 0; k < window.taps; k++, bytes += in_stride) {
      HEADRACE_UNROLL
      for (int i = 0; i < 4; i++) sums[i] += i < count ? own[k] * bytes[i] : 0;
    }
    uint8_t* levels = out + (int64_t{line} * out_size + output) * inner + first;
    HEADRACE_UNROLL
    for (int i = 0; i < 4; i++) {
      if (i < count) levels[i] = std::min(std::max(sums[i] >> kPillowBits, 0), 255);
    }
  }
};

// A job's two axes, and the memory that it needs. Tables are by axis: y, then x.
class PillowPlan {
 public:
  // For a job whose result is not empty.
  explicit PillowPlan(const ResampleJob& job);

  struct Memory {
    std::array<PillowWindow*, 2> windows;
    std::array<int32_t*, 2> weights;
    uint8_t *between, *result;  // the first for one plane, and the second for all
  };

  const PillowAxis& axis(int i) const { return axes_[i]; }
  int64_t planes() const { return planes_; }
  int64_t bytes_between() const;

  std::array<PillowPass, 2> passes(int64_t plane, const Memory& memory) const;

 private:
  PillowPlan(const ResampleJob& job, int y_axis);

  // Pillow's choice, which changes the rounding.
  bool rows_come_first() const;

  std::array<PillowAxis, 2> axes_;
  const uint8_t* in_;
  int64_t planes_ = 1, in_height_, in_width_;
  int channels_ = 1;
  bool chooses_order_;
};

bool is_like_pillow(const ResampleParams& params);

// One sample's plain result, on the CPU.
void resample_like_pillow(const ResampleJob& job, void* result);
void run_pillow_pass(const PillowPass& pass);

}  // namespace headrace::kernels::resampling
