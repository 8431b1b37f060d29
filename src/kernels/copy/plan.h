// A copy reduced to as few axes as possible: where the CPU and the GPU versions both start.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/copy/copy.h"

namespace headrace::kernels {

struct PlanAxis {
  int64_t extent, begin, end;  // as for CopyAxis
  int64_t stride;              // through the input, in bytes

  int64_t count() const { return end - begin; }
  bool pads() const { return count() != extent; }
};

struct CopyPlan {
  // The job's output must not be empty.
  explicit CopyPlan(const CopyJob& job);

  std::array<PlanAxis, kMaxRank> axes;  // of the output, outermost first
  int rank = 0;                         // at least 2
  int channel_axis = -1;                // -1 if all channels are treated alike
  int64_t offset = 0;                   // of the input byte for index `begin` of every axis
  bool scales = false;                  // there is a scale or a shift
  bool reads = true;                    // false if all is padding; then no axis has a `count`
};

struct ChannelValues {
  float scale, shift, fill;
};

// Without a scale and a shift, these change no float: not even -0.
ChannelValues channel_values(const CopyParams& params, int64_t channel);

// A fill value as an element of type `dtype`, in the first bytes of the result.
uint64_t fill_bits(float fill, DType dtype);

}  // namespace headrace::kernels
