// Conversions between element types, for the host and the GPU. Reals round to the nearest integer.
//   Sat   clamps to the range of the result.
//   Norm  takes an integer type's maximum for 1.0.
#pragma once

#include <cmath>
#include <limits>
#include <type_traits>

#include "dali/core/float16.h"
#include "dali/core/host_dev.h"
#include "dali/core/math_util.h"

namespace dali {
inline namespace HEADRACE_HEADERS {

namespace glue {

// Variables, since kernels cannot call the standard library's functions.
template <class T>
constexpr auto kHighest = std::numeric_limits<T>::max();
template <class T>
constexpr auto kLowest = std::numeric_limits<T>::lowest();

template <class Out, class In>
using RealFor = std::conditional_t<(sizeof(Out) > 2 && !std::is_same_v<Out, float>) ||
                                       (sizeof(In) > 2 && !std::is_same_v<In, float>),
                                   double, float>;

DALI_HOST_DEV inline float nearest(float value) {
#ifdef __CUDA_ARCH__
  return rintf(value);  // as in DALI, ties go to even on the GPU and away from zero on the host
#else
  return roundf(value);
#endif
}

DALI_HOST_DEV inline double nearest(double value) { return round(value); }

}  // namespace glue

template <class T>
DALI_HOST_DEV constexpr T max_value() {
  if constexpr (is_half<T>::value) {
    return 65504;
  } else {
    return glue::kHighest<T>;
  }
}

template <class T>
DALI_HOST_DEV constexpr T min_value() {
  if constexpr (is_half<T>::value) {
    return -65504;
  } else {
    return glue::kLowest<T>;
  }
}

// Clamps to the range of Out. A real loses its fraction, and NaN becomes an integer 0.
template <class Out, class In>
DALI_HOST_DEV constexpr Out clamp(In value) {
  if constexpr (is_half<In>::value) {
    return clamp<Out>(static_cast<float>(value));
  } else if constexpr (is_half<Out>::value) {
    return clamp(static_cast<float>(value), -65504.0f, 65504.0f);
  } else if constexpr (!std::is_integral_v<Out> || std::is_same_v<Out, bool>) {
    return static_cast<Out>(value);
  } else if constexpr (std::is_floating_point_v<In>) {
    if (value >= static_cast<In>(max_value<Out>())) return max_value<Out>();
    if (value > static_cast<In>(min_value<Out>())) return static_cast<Out>(value);
    return value < 0 ? min_value<Out>() : 0;
  } else {
    if constexpr (std::is_signed_v<In>) {
      if (value < 0) {
        return value < int64_t{min_value<Out>()} ? min_value<Out>() : static_cast<Out>(value);
      }
    }
    const bool fits = static_cast<uint64_t>(value) <= static_cast<uint64_t>(max_value<Out>());
    return fits ? static_cast<Out>(value) : max_value<Out>();
  }
}

template <class Out, class In>
DALI_HOST_DEV constexpr Out ConvertSat(In value) {
  if constexpr (is_fp_or_half<Out>::value || std::is_same_v<Out, bool>) {
    return static_cast<Out>(value);
  } else if constexpr (is_fp_or_half<In>::value) {
    return clamp<Out>(glue::nearest(+value));
  } else {
    return clamp<Out>(value);
  }
}

// The result is unspecified if the value does not fit.
template <class Out, class In>
DALI_HOST_DEV constexpr Out Convert(In value) {
  if constexpr (is_fp_or_half<In>::value) {
    return ConvertSat<Out>(value);
  } else {
    return static_cast<Out>(value);
  }
}

template <class Out, class In>
DALI_HOST_DEV constexpr Out ConvertSatNorm(In value) {
  if constexpr (std::is_same_v<Out, In>) {
    return value;
  } else {
    auto real = static_cast<glue::RealFor<Out, In>>(value);
    if constexpr (std::is_integral_v<In>) real /= static_cast<decltype(real)>(max_value<In>());
    if constexpr (std::is_integral_v<Out>) real *= static_cast<decltype(real)>(max_value<Out>());
    return ConvertSat<Out>(real);
  }
}

template <class Out, class In>
DALI_HOST_DEV constexpr Out ConvertNorm(In value) {
  return ConvertSatNorm<Out>(value);
}

}  // namespace HEADRACE_HEADERS
}  // namespace dali
