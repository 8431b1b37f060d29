// Numbers the floats in rising order with int32, so that one can be searched for by bisection.
#pragma once

#include <cstdint>
#include <cstring>

#include "core/portable.h"

namespace headrace::kernels::filter {

constexpr int32_t kPlaceOfMinusInfinity = INT32_MIN + 0x7FFFFF;

// The places below minus infinity give that too, and those above plus infinity give NaN.
HEADRACE_HOST_DEVICE float float_at(int32_t place) {
  if (place < kPlaceOfMinusInfinity) place = kPlaceOfMinusInfinity;
  const int32_t bits = place < 0 ? place ^ INT32_MAX : place;
  float value = 0;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

}  // namespace headrace::kernels::filter
