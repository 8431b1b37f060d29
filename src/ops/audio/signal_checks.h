// Checks that the audio operators share.
#pragma once

#include <cstdint>
#include <limits>

#include "core/error.h"
#include "core/tensor.h"

namespace headrace {

inline void require_floats(const View& input) {
  require(input.dtype == DType::kFloat32, "the input must be float32, and is {}", input.dtype);
}

// The length of a signal with one channel, which may have more axes of extent 1.
inline int64_t mono_length(const View& input) {
  int long_axes = 0;
  for (const int64_t extent : input.shape) long_axes += extent != 1 ? 1 : 0;
  require(long_axes <= 1, "the input must be a signal with one channel, and has shape {}",
          input.shape);
  return input.shape.volume();
}

inline void require_positive(const char* name, double value) {
  if (value > 0 && value < std::numeric_limits<double>::infinity()) return;
  fail(ErrorKind::kValue, "`{}` must be positive and finite, and is {}", name, value);
}

inline void require_power(int power) {
  if (power != 1 && power != 2) fail(ErrorKind::kValue, "`power` must be 1 or 2, and is {}", power);
}

}  // namespace headrace
