// Small numeric helpers, for the host and the GPU.
#pragma once

#include <cmath>

#include "dali/core/host_dev.h"
#include "dali/core/util.h"
#include "dali/glue/config.h"

namespace dali {
inline namespace HEADRACE_HEADERS {

template <class T>
DALI_HOST_DEV constexpr T clamp(const T& value, const T& lowest, const T& highest) {
  if (value < lowest) return lowest;
  return highest < value ? highest : value;
}

DALI_HOST_DEV inline int floor_int(float value) { return static_cast<int>(floorf(value)); }
DALI_HOST_DEV inline int ceil_int(float value) { return static_cast<int>(ceilf(value)); }
DALI_HOST_DEV inline int round_int(float value) { return static_cast<int>(roundf(value)); }

DALI_HOST_DEV constexpr double deg2rad(double degrees) { return degrees / 180 * M_PI; }
DALI_HOST_DEV constexpr double rad2deg(double radians) { return radians / M_PI * 180; }
DALI_HOST_DEV constexpr float deg2rad(float degrees) { return degrees * float(M_PI / 180); }
DALI_HOST_DEV constexpr float rad2deg(float radians) { return radians * float(180 / M_PI); }

// sin(pi x) / (pi x)
template <class Real>
DALI_HOST_DEV Real sinc(Real x) {
  return x == 0 ? 1 : static_cast<Real>(sin(M_PI * x) / (M_PI * x));
}

template <class Base, class Exponent>
DALI_HOST_DEV constexpr auto ipow(Base base, Exponent exponent) {
  decltype(base * base) power = 1;
  while (exponent-- > 0) power *= base;
  return power;
}

}  // namespace HEADRACE_HEADERS
}  // namespace dali
