// IEEE half precision. It computes as a float, and under nvcc also converts to and from __half.
#pragma once

#include <cstring>
#include <type_traits>

#include "dali/core/host_dev.h"
#include "dali/glue/config.h"

#ifdef __CUDACC__
#include <cuda_fp16.h>
#endif

namespace dali {
inline namespace HEADRACE_HEADERS {

struct float16 {
  float16() = default;

  // Rounds to nearest, ties to even.
  template <class Number, class = std::enable_if_t<std::is_arithmetic_v<Number>>>
  DALI_HOST_DEV float16(Number value) : bits_(narrow(static_cast<float>(value))) {}

  DALI_HOST_DEV operator float() const {
#ifdef __CUDA_ARCH__
    return __half2float(__ushort_as_half(bits_));
#else
    const uint32_t rest = (bits_ & 0x7FFFu) << 13;
    const float magnitude =
        rest >= 0x0F800000 ? recast<float>(0x7F800000 | rest) : recast<float>(rest) * 0x1p112f;
    return (bits_ & 0x8000) != 0 ? -magnitude : magnitude;
#endif
  }

#ifdef __CUDACC__
  DALI_HOST_DEV float16(__half value) : bits_(__half_raw(value).x) {}
  DALI_HOST_DEV explicit operator __half() const { return __half_raw{bits_}; }
#endif

  DALI_HOST_DEV float16& operator+=(float other) { return *this = *this + other; }
  DALI_HOST_DEV float16& operator-=(float other) { return *this = *this - other; }
  DALI_HOST_DEV float16& operator*=(float other) { return *this = *this * other; }
  DALI_HOST_DEV float16& operator/=(float other) { return *this = *this / other; }

 private:
  template <class To, class From>
  static To recast(From from) {
    To to;
    std::memcpy(&to, &from, sizeof to);
    return to;
  }

  static DALI_HOST_DEV uint16_t narrow(float value) {
#ifdef __CUDA_ARCH__
    return __half_as_ushort(__float2half_rn(value));
#else
    const uint32_t sign = recast<uint32_t>(value) >> 16 & 0x8000;
    const uint32_t size = recast<uint32_t>(value) & 0x7FFFFFFF;
    uint32_t rest = size > 0x7F800000 ? 0x7E00 : 0x7C00;  // NaN, infinity
    if (size < 0x38800000) {
      // Subnormal: adding 0.5 makes the processor round at the right bit.
      rest = recast<uint32_t>(recast<float>(size) + 0.5f) - recast<uint32_t>(0.5f);
    } else if (size < 0x47800000) {
      rest = (size - 0x38000000 + 0xFFF + (size >> 13 & 1)) >> 13;
    }
    return static_cast<uint16_t>(sign | rest);
#endif
  }

  uint16_t bits_;
};

template <class T>
struct is_half : std::is_same<std::remove_cv_t<T>, float16> {};
template <class T>
struct is_fp_or_half : std::bool_constant<std::is_floating_point_v<T> || is_half<T>::value> {};
template <class T>
struct is_arithmetic_or_half : std::bool_constant<std::is_arithmetic_v<T> || is_half<T>::value> {};

}  // namespace HEADRACE_HEADERS
}  // namespace dali
