// Fixed-point steps on whole vectors that move nothing between lanes. Included once per target.
#if defined(HEADRACE_JPEG_CPU_VECTORS) == defined(HWY_TARGET_TOGGLE)
#ifdef HEADRACE_JPEG_CPU_VECTORS
#undef HEADRACE_JPEG_CPU_VECTORS
#else
#define HEADRACE_JPEG_CPU_VECTORS
#endif

#include <hwy/highway.h>

#include <cstdint>

#include "core/pairs-inl.h"

#if HEADRACE_HAS_VECTORS
HWY_BEFORE_NAMESPACE();
namespace headrace::codecs::jpeg_cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<uint8_t> d8;
constexpr hn::ScalableTag<int16_t> d16;
constexpr hn::ScalableTag<uint16_t> du16;
constexpr hn::ScalableTag<int32_t> d32;
constexpr hn::ScalableTag<uint64_t> d64;
using V8 = hn::Vec<decltype(d8)>;
using V16 = hn::Vec<decltype(d16)>;
using V32 = hn::Vec<decltype(d32)>;

// The weighted sum of each pair of lanes.
HWY_INLINE V32 weigh(V16 pairs, int even_weight, int odd_weight) {
  const V32 weights = hn::Set(d32, odd_weight * 0x10000 + (even_weight & 0xFFFF));
  headrace::HWY_NAMESPACE::PairSums sums(hn::Zero(d32));
  sums.add(pairs, hn::BitCast(d16, weights));
  return sums.total();
}

// Pairs of `even >> kShift` and `odd >> kShift`, which must fit 16 bits.
template <int kShift>
HWY_INLINE V16 narrow(V32 even, V32 odd) {
  if constexpr (kShift <= 16) {
    odd = hn::ShiftLeft<16 - kShift>(odd);
  } else {
    odd = hn::ShiftRight<kShift - 16>(odd);
  }
  return hn::OddEven(hn::BitCast(d16, odd), hn::BitCast(d16, hn::ShiftRight<kShift>(even)));
}

// The lanes must fit bytes.
HWY_INLINE V8 interleave(V16 even, V16 odd) {
  return hn::BitCast(d8, hn::Or(even, hn::ShiftLeft<8>(odd)));
}

HWY_INLINE V8 clamp_and_interleave(V16 even, V16 odd) {
#if HWY_ARCH_ARM_A64
  const auto to_high_byte = [](V16 v) { return vreinterpretq_u8_u16(vqshluq_n_s16(v.raw, 8)); };
  return V8(vtrn2q_u8(to_high_byte(even), to_high_byte(odd)));
#else
  const V16 low = hn::Zero(d16), high = hn::Set(d16, 255);
  return interleave(hn::Clamp(even, low, high), hn::Clamp(odd, low, high));
#endif
}

}  // namespace headrace::codecs::jpeg_cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
#endif
