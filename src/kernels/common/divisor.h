// Divides numbers below 2^31 with a multiplication.
#pragma once

#include <bit>
#include <cstdint>

#include "core/portable.h"

namespace headrace::kernels {

struct Divisor {
  static Divisor of(uint32_t value) {
    const uint32_t shift = std::bit_width(value - 1);
    const uint64_t excess = (uint64_t{1} << shift) - value;
    return {value, static_cast<uint32_t>((excess << 32) / value + 1), shift};
  }

  HEADRACE_HOST_DEVICE uint32_t divide(uint32_t number) const {
    return (static_cast<uint32_t>(uint64_t{number} * multiplier >> 32) + number) >> shift;
  }

  // Leaves the quotient in `number`, and returns the remainder.
  HEADRACE_HOST_DEVICE uint32_t split(uint32_t& number) const {
    const uint32_t quotient = divide(number), remainder = number - quotient * value;
    number = quotient;
    return remainder;
  }

  uint32_t value, multiplier, shift;
};

}  // namespace headrace::kernels
