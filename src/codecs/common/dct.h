// The 8-point transform of Loeffler, Ligtenberg and Moschytz, with constants of 13 bits. It gives
// the numbers of libjpeg's accurate integer transforms. A Value is an int, or a vector of them.
#pragma once

#include "core/portable.h"

namespace headrace::codecs {

// The odd half is a symmetric matrix, so it serves both directions.
template <class Value>
HEADRACE_HOST_DEVICE void odd_half_of_dct(const Value& x1, const Value& x3, const Value& x5,
                                          const Value& x7, Value (&odd)[4]) {
  const Value all = (x1 + x3 + x5 + x7) * 9633;
  const Value with_1_7 = (x1 + x7) * -7373, with_3_5 = (x3 + x5) * -20995;
  const Value with_3_7 = all - (x3 + x7) * 16069, with_1_5 = all - (x1 + x5) * 3196;
  odd[0] = x1 * 12299 + with_1_7 + with_1_5;
  odd[1] = x3 * 25172 + with_3_5 + with_3_7;
  odd[2] = x5 * 16819 + with_3_5 + with_1_5;
  odd[3] = x7 * 2446 + with_1_7 + with_3_7;
}

template <int kStride, int kShift, class Value>
HEADRACE_HOST_DEVICE void inverse_dct(Value* values, int offset) {
  const auto at = [values](int index) -> Value& { return values[index * kStride]; };
  const int bias = (offset << kShift) + (1 << (kShift - 1));
  const Value sum = (at(0) + at(4)) * 8192 + bias, difference = (at(0) - at(4)) * 8192 + bias;
  const Value outer = at(2) * 10703 + at(6) * 4433, inner = at(2) * 4433 - at(6) * 10704;
  Value odd[4];
  odd_half_of_dct(at(1), at(3), at(5), at(7), odd);
  const auto butterfly = [&](int i, const Value& even) {
    at(i) = (even + odd[i]) >> kShift;
    at(7 - i) = (even - odd[i]) >> kShift;
  };
  butterfly(0, sum + outer);
  butterfly(1, difference + inner);
  butterfly(2, difference - inner);
  butterfly(3, sum - outer);
}

// Takes `offset` from each value first.
template <int kStride, int kShift, class Value>
HEADRACE_HOST_DEVICE void forward_dct(Value* values, int offset) {
  const auto at = [values](int index) -> Value& { return values[index * kStride]; };
  constexpr int kBias = 1 << (kShift - 1);
  const Value s0 = at(0) + at(7), s1 = at(1) + at(6), s2 = at(2) + at(5), s3 = at(3) + at(4);
  Value odd[4];
  odd_half_of_dct<Value>(at(0) - at(7), at(1) - at(6), at(2) - at(5), at(3) - at(4), odd);
  at(0) = (((s0 + s3) + (s1 + s2) - 8 * offset) * 8192 + kBias) >> kShift;
  at(4) = (((s0 + s3) - (s1 + s2)) * 8192 + kBias) >> kShift;
  at(2) = ((s0 - s3) * 10703 + (s1 - s2) * 4433 + kBias) >> kShift;
  at(6) = ((s0 - s3) * 4433 - (s1 - s2) * 10704 + kBias) >> kShift;
  at(1) = (odd[0] + kBias) >> kShift;
  at(3) = (odd[1] + kBias) >> kShift;
  at(5) = (odd[2] + kBias) >> kShift;
  at(7) = (odd[3] + kBias) >> kShift;
}

}  // namespace headrace::codecs
