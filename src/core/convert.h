// The one rule for turning a number into another type, on the host and on the GPU.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "core/half.h"
#include "core/portable.h"

namespace headrace {

// Integers saturate, and round half away from zero; NaN becomes 0.
template <class To, class From>
HEADRACE_HOST_DEVICE To convert(From value) {
  if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (std::is_same_v<From, Half>) {
    return convert<To>(static_cast<float>(value));
  } else if constexpr (std::is_same_v<To, Half>) {
    return Half::from(static_cast<float>(value));
  } else if constexpr (!std::is_integral_v<To> || std::is_same_v<To, bool> ||
                       std::is_same_v<From, bool>) {
    return static_cast<To>(value);
  } else {
    constexpr To kMin = std::numeric_limits<To>::min(), kMax = std::numeric_limits<To>::max();
    if constexpr (std::is_floating_point_v<From>) {
      const From rounded = std::round(value);
      if (rounded >= static_cast<From>(kMax)) return kMax;
      if (rounded <= static_cast<From>(kMin)) return kMin;
      return rounded == rounded ? static_cast<To>(rounded) : To{0};
    } else {
      if constexpr (std::is_signed_v<From>) {
        if (value < 0) return int64_t{value} < int64_t{kMin} ? kMin : static_cast<To>(value);
      }
      return static_cast<uint64_t>(value) > uint64_t{kMax} ? kMax : static_cast<To>(value);
    }
  }
}

}  // namespace headrace
