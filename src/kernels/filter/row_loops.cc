#include "kernels/filter/row_loops.h"

#include <cmath>

#include "core/convert.h"
#include "kernels/filter/float_order.h"

#include "core/simd_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/filter/row_loops.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::kernels::filter::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::ScalableTag<float>;
using FloatVector = hn::Vec<Floats>;

HWY_INLINE void store_sum(FloatVector sum, float* out) { hn::StoreU(sum, Floats(), out); }

HWY_INLINE void store_sum(FloatVector sum, uint8_t* out) {
  const Floats d;
  const hn::Rebind<uint8_t, Floats> bytes;
  // In the sum with 2^23 the low bits are the nearest integer. A tie would go to the even one, so
  // the lowest bit is set first, which moves only ties across the middle.
  const auto positive = hn::IfThenElseZero(hn::Gt(sum, hn::Zero(d)), hn::Min(sum, hn::Set(d, 255)));
  const hn::RebindToUnsigned<Floats> words;
  const auto odd = hn::Or(positive, hn::BitCast(d, hn::Set(words, 1)));
  const auto whole = hn::BitCast(words, hn::Add(odd, hn::Set(d, 0x1p23f)));
  hn::StoreU(hn::TruncateTo(bytes, whole), bytes, out);
}

template <class Out>
void sum_rows(Rows<float> rows, const float* weights, int count, Out* out) {
  const Floats d;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  if (count < lanes) {
    for (int i = 0; i < count; i++) {
      float sum = 0;
      for (size_t k = 0; k < rows.size(); k++) sum = std::fma(weights[k], rows[k][i], sum);
      out[i] = convert<Out>(sum);
    }
    return;
  }

  int64_t i = 0;
  for (; i + 6 * lanes <= count; i += 6 * lanes) {
    auto s0 = hn::Zero(d), s1 = s0, s2 = s0, s3 = s0, s4 = s0, s5 = s0;
    for (size_t k = 0; k < rows.size(); k++) {
      const auto weight = hn::Set(d, weights[k]);
      const float* in = rows[k] + i;
      s0 = hn::MulAdd(weight, hn::LoadU(d, in), s0);
      s1 = hn::MulAdd(weight, hn::LoadU(d, in + lanes), s1);
      s2 = hn::MulAdd(weight, hn::LoadU(d, in + 2 * lanes), s2);
      s3 = hn::MulAdd(weight, hn::LoadU(d, in + 3 * lanes), s3);
      s4 = hn::MulAdd(weight, hn::LoadU(d, in + 4 * lanes), s4);
      s5 = hn::MulAdd(weight, hn::LoadU(d, in + 5 * lanes), s5);
    }
    store_sum(s0, out + i);
    store_sum(s1, out + i + lanes);
    store_sum(s2, out + i + 2 * lanes);
    store_sum(s3, out + i + 3 * lanes);
    store_sum(s4, out + i + 4 * lanes);
    store_sum(s5, out + i + 5 * lanes);
  }
  for (; i < count; i += lanes) {
    const int64_t at = HWY_MIN(i, count - lanes);  // the last vector overlaps the one before it
    auto sum = hn::Zero(d);
    for (size_t k = 0; k < rows.size(); k++) {
      sum = hn::MulAdd(hn::Set(d, weights[k]), hn::LoadU(d, rows[k] + at), sum);
    }
    store_sum(sum, out + at);
  }
}

template <class T, bool kLargest>
void extreme_rows(Rows<T> rows, int count, T* out) {
  const hn::ScalableTag<T> d;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  for (int64_t i = 0; i < count; i += 2 * lanes) {
    auto first = hn::LoadU(d, rows[0] + i), second = hn::LoadU(d, rows[0] + i + lanes);
    for (const T* row : rows.subspan(1)) {
      const auto a = hn::LoadU(d, row + i), b = hn::LoadU(d, row + i + lanes);
      first = kLargest ? hn::Max(first, a) : hn::Min(first, a);
      second = kLargest ? hn::Max(second, b) : hn::Min(second, b);
    }
    hn::StoreU(first, d, out + i);
    hn::StoreU(second, d, out + i + lanes);
  }
}

template <class V>
HWY_INLINE V middle(V a, V b, V c) {
  return hn::Max(hn::Min(a, b), hn::Min(hn::Max(a, b), c));
}

// With nine values in three sorted triples, the median is the middle one of the largest low, the
// middle middle and the smallest high.
template <class T>
void median_of_nine(Rows<T> rows, int count, T* out) {
  const hn::ScalableTag<T> d;
  using V = hn::Vec<decltype(d)>;
  for (int64_t i = 0; i < count; i += hn::Lanes(d)) {
    const auto sort = [&](int first, V& low, V& mid, V& high) HWY_ATTR {
      const V a = hn::LoadU(d, rows[first] + i), b = hn::LoadU(d, rows[first + 1] + i);
      const V c = hn::LoadU(d, rows[first + 2] + i);
      low = hn::Min(hn::Min(a, b), c), mid = middle(a, b, c), high = hn::Max(hn::Max(a, b), c);
    };
    V l0, m0, h0, l1, m1, h1, l2, m2, h2;
    sort(0, l0, m0, h0);
    sort(3, l1, m1, h1);
    sort(6, l2, m2, h2);
    const V low = hn::Max(hn::Max(l0, l1), l2), high = hn::Min(hn::Min(h0, h1), h2);
    hn::StoreU(middle(low, middle(m0, m1, m2), high), d, out + i);
  }
}

// The median is the largest value that most rows reach, which is found one bit at a time.
void median_of_bytes(Rows<uint8_t> rows, int count, uint8_t* out) {
  if (rows.size() == 9) return median_of_nine(rows, count, out);
  const hn::ScalableTag<uint8_t> d;
  const auto half = hn::Set(d, rows.size() / 2);
  for (int64_t i = 0; i < count; i += hn::Lanes(d)) {
    auto found = hn::Zero(d);
    for (int bit = 128; bit > 0; bit /= 2) {
      const auto trial = hn::Or(found, hn::Set(d, bit));
      auto reached = hn::Zero(d);
      for (const uint8_t* row : rows) {
        const auto reaches = hn::Eq(hn::Min(trial, hn::LoadU(d, row + i)), trial);
        reached = hn::Sub(reached, hn::VecFromMask(d, reaches));
      }
      found = hn::IfThenElse(hn::Gt(reached, half), trial, found);
    }
    hn::StoreU(found, d, out + i);
  }
}

void median_of_floats(Rows<float> rows, int count, float* out) {
  if (rows.size() == 9) return median_of_nine(rows, count, out);
  const Floats d;
  const hn::RebindToSigned<Floats> ints;
  const auto half = hn::Set(ints, rows.size() / 2), magnitude = hn::Set(ints, INT32_MAX);
  const auto at_places = [&](hn::Vec<decltype(ints)> place) HWY_ATTR {  // as float_at
    place = hn::Max(place, hn::Set(ints, kPlaceOfMinusInfinity));
    return hn::BitCast(d, hn::Xor(place, hn::And(hn::BroadcastSignBit(place), magnitude)));
  };
  for (int64_t i = 0; i < count; i += hn::Lanes(d)) {
    auto found = hn::Set(ints, INT32_MIN);
    for (uint32_t bit = 1u << 31; bit > 0; bit /= 2) {
      const auto trial = hn::Xor(found, hn::Set(ints, static_cast<int32_t>(bit)));
      const auto value = at_places(trial);
      auto reached = hn::Zero(ints);
      for (const float* row : rows) {
        const auto reaches = hn::VecFromMask(d, hn::Ge(hn::LoadU(d, row + i), value));
        reached = hn::Sub(reached, hn::BitCast(ints, reaches));
      }
      found = hn::IfThenElse(hn::Gt(reached, half), trial, found);
    }
    hn::StoreU(at_places(found), d, out + i);
  }
}

// Highway dispatches only to functions that are not templates.
void sum_to_floats(Rows<float> rows, const float* weights, int count, float* out) {
  sum_rows(rows, weights, count, out);
}
void sum_to_bytes(Rows<float> rows, const float* weights, int count, uint8_t* out) {
  sum_rows(rows, weights, count, out);
}
void extreme_of_bytes(Rows<uint8_t> rows, bool largest, int count, uint8_t* out) {
  (largest ? extreme_rows<uint8_t, true> : extreme_rows<uint8_t, false>)(rows, count, out);
}
void extreme_of_floats(Rows<float> rows, bool largest, int count, float* out) {
  (largest ? extreme_rows<float, true> : extreme_rows<float, false>)(rows, count, out);
}

}  // namespace
}  // namespace headrace::kernels::filter::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::kernels::filter {

HWY_EXPORT(sum_to_floats);
HWY_EXPORT(sum_to_bytes);
HWY_EXPORT(extreme_of_bytes);
HWY_EXPORT(extreme_of_floats);
HWY_EXPORT(median_of_bytes);
HWY_EXPORT(median_of_floats);

void weighted_sum(Rows<float> rows, const float* weights, int count, float* out) {
  HWY_DYNAMIC_DISPATCH(sum_to_floats)(rows, weights, count, out);
}
void weighted_sum(Rows<float> rows, const float* weights, int count, uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(sum_to_bytes)(rows, weights, count, out);
}
void extreme(Rows<uint8_t> rows, bool largest, int count, uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(extreme_of_bytes)(rows, largest, count, out);
}
void extreme(Rows<float> rows, bool largest, int count, float* out) {
  HWY_DYNAMIC_DISPATCH(extreme_of_floats)(rows, largest, count, out);
}
void median(Rows<uint8_t> rows, int count, uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(median_of_bytes)(rows, count, out);
}
void median(Rows<float> rows, int count, float* out) {
  HWY_DYNAMIC_DISPATCH(median_of_floats)(rows, count, out);
}

}  // namespace headrace::kernels::filter
#endif
