// IEEE half precision as a storage type, on the host and on the GPU.
#pragma once

#include <cstdint>
#include <cstring>

#include "core/portable.h"

#ifdef __CUDACC__
#include <cuda_fp16.h>
#endif

namespace headrace {

struct Half {
  uint16_t bits;

  // Rounds to nearest, ties to even.
  static HEADRACE_HOST_DEVICE Half from(float value) {
#ifdef __CUDA_ARCH__
    return {__half_as_ushort(__float2half_rn(value))};
#else
    const auto sign = static_cast<uint16_t>(bits_of(value) >> 16 & 0x8000);
    const uint32_t magnitude = bits_of(value) & 0x7FFFFFFF;
    uint32_t rest = 0;
    if (magnitude >= 0x47800000) {
      rest = magnitude > 0x7F800000 ? 0x7E00 : 0x7C00;  // NaN, infinity
    } else if (magnitude < 0x38800000) {
      // Subnormal: adding 0.5 makes the FPU round at the right bit.
      rest = bits_of(float_of(magnitude) + 0.5f) - bits_of(0.5f);
    } else {
      rest = (magnitude - 0x38000000 + 0xFFF + (magnitude >> 13 & 1)) >> 13;
    }
    return {static_cast<uint16_t>(sign | rest)};
#endif
  }

  HEADRACE_HOST_DEVICE explicit operator float() const {
#ifdef __CUDA_ARCH__
    return __half2float(__ushort_as_half(bits));
#else
    const uint32_t sign = (bits & 0x8000u) << 16, rest = (bits & 0x7FFFu) << 13;
    if ((bits & 0x7C00) == 0x7C00) return float_of(sign | 0x7F800000 | rest);
    return float_of(sign | bits_of(float_of(rest) * 0x1p112f));
#endif
  }

 private:
  static uint32_t bits_of(float value) {
    uint32_t word = 0;
    std::memcpy(&word, &value, sizeof word);
    return word;
  }
  static float float_of(uint32_t word) {
    float value = 0;
    std::memcpy(&value, &word, sizeof value);
    return value;
  }
};

}  // namespace headrace
