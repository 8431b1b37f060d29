#include "codecs/jpeg/cpu/rows.h"

#include <array>
#include <cstring>

#include "core/error.h"

#include "core/simd_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "codecs/jpeg/cpu/rows.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "codecs/jpeg/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::codecs::jpeg_cpu::HWY_NAMESPACE {

#if HEADRACE_HAS_VECTORS

constexpr size_t kBytes = hn::MaxLanes(d8);
static_assert(kBytes <= kRowSlack);

HWY_INLINE V16 even_bytes(V8 bytes) { return hn::And(hn::BitCast(d16, bytes), hn::Set(d16, 255)); }
HWY_INLINE V16 odd_bytes(V8 bytes) {
  return hn::BitCast(d16, hn::ShiftRight<8>(hn::BitCast(du16, bytes)));
}

HWY_INLINE V16 three_to_one(V16 near, V16 far) {
  return hn::Add(hn::Add(near, near), hn::Add(near, far));
}

template <int kShift>
HWY_INLINE V16 mix(V16 near, V16 far, int16_t bias) {
  return hn::ShiftRight<kShift>(hn::Add(three_to_one(near, far), hn::Set(d16, bias)));
}

void double_row(const uint8_t* near, const uint8_t* far, size_t samples, int16_t left_bias,
                int16_t right_bias, uint8_t* out) {
  const hn::Rebind<uint8_t, decltype(d16)> bytes;
  for (size_t x = 0; x < samples; x += hn::Lanes(bytes)) {
    const auto column = [&](int offset) HWY_ATTR {
      return three_to_one(hn::PromoteTo(d16, hn::LoadU(bytes, near + x + offset)),
                          hn::PromoteTo(d16, hn::LoadU(bytes, far + x + offset)));
    };
    const V16 own = column(0);
    hn::StoreU(interleave(mix<4>(own, column(-1), left_bias), mix<4>(own, column(1), right_bias)),
               d8, out + 2 * x);
  }
}

void mix_rows(const uint8_t* near, const uint8_t* far, size_t samples, int16_t bias, uint8_t* out) {
  for (size_t x = 0; x < samples; x += kBytes) {
    const V8 own = hn::LoadU(d8, near + x), other = hn::LoadU(d8, far + x);
    hn::StoreU(interleave(mix<2>(even_bytes(own), even_bytes(other), bias),
                          mix<2>(odd_bytes(own), odd_bytes(other), bias)),
               d8, out + x);
  }
}

struct Colors {
  V16 r, g, b;
};

// The nearest integer to (a * a_weight + b * b_weight) / 2^15.
HWY_INLINE V16 weigh_fractions(V16 a, int16_t a_weight, V16 b, int16_t b_weight) {
#if HWY_ARCH_ARM_A64
  const int32x4_t low =
      vmlal_n_s16(vmull_n_s16(vget_low_s16(a.raw), a_weight), vget_low_s16(b.raw), b_weight);
  const int32x4_t high = vmlal_high_n_s16(vmull_high_n_s16(a.raw, a_weight), b.raw, b_weight);
  return V16(vrshrn_high_n_s32(vrshrn_n_s32(low, 15), high, 15));
#else
  const V16 even = hn::OddEven(hn::BitCast(d16, hn::ShiftLeft<16>(hn::BitCast(d32, b))), a);
  const V16 odd = hn::OddEven(b, hn::BitCast(d16, hn::ShiftRight<16>(hn::BitCast(d32, a))));
  const auto sum = [&](V16 pairs) HWY_ATTR {
    return hn::Add(weigh(pairs, a_weight, b_weight), hn::Set(d32, 1 << 14));
  };
  return narrow<15>(sum(even), sum(odd));
#endif
}

// The constants have a bit less than those of `jpeg_ycbcr_to_rgb`, and round to the same results.
HWY_INLINE Colors to_rgb(V16 y, V16 cb, V16 cr) {
  cb = hn::Sub(cb, hn::Set(d16, 128));
  cr = hn::Sub(cr, hn::Set(d16, 128));
  return {hn::Add(hn::Add(y, cr), hn::MulFixedPoint15(cr, hn::Set(d16, 13172))),
          hn::Add(y, weigh_fractions(cb, -11277, cr, -23401)),
          hn::Add(hn::Add(y, cb), hn::MulFixedPoint15(cb, hn::Set(d16, 25297)))};
}

HWY_INLINE void pack_vector(V8 first, V8 second, V8 third, Packing packing, uint8_t* out) {
  if (packing != Packing::kAsItIs) {
    const Colors even = to_rgb(even_bytes(first), even_bytes(second), even_bytes(third));
    const Colors odd = to_rgb(odd_bytes(first), odd_bytes(second), odd_bytes(third));
    first = clamp_and_interleave(even.r, odd.r);
    second = clamp_and_interleave(even.g, odd.g);
    third = clamp_and_interleave(even.b, odd.b);
    if (packing == Packing::kYCbCrToBgr) std::swap(first, third);
  }
  hn::StoreInterleaved3(first, second, third, d8, out);
}

HWY_FLATTEN void pack(const uint8_t* first, const uint8_t* second, const uint8_t* third,
                      size_t pixels, Packing packing, uint8_t* out) {
  std::array<uint8_t, 3 * kBytes> short_row;
  uint8_t* row = pixels < kBytes ? short_row.data() : out;
  const size_t last = std::max(pixels, kBytes) - kBytes;  // this vector overlaps the one before it
  for (size_t next = 0; next < pixels; next += kBytes) {
    const size_t x = std::min(next, last);
    pack_vector(hn::LoadU(d8, first + x), hn::LoadU(d8, second + x), hn::LoadU(d8, third + x),
                packing, row + 3 * x);
  }
  if (row != out) std::memcpy(out, row, 3 * pixels);
}

#else

[[noreturn]] void unsuitable() {
  fail(ErrorKind::kInternal, "this CPU does not suit our JPEG decoder");
}

void double_row(const uint8_t*, const uint8_t*, size_t, int16_t, int16_t, uint8_t*) {
  unsuitable();
}
void mix_rows(const uint8_t*, const uint8_t*, size_t, int16_t, uint8_t*) { unsuitable(); }
void pack(const uint8_t*, const uint8_t*, const uint8_t*, size_t, Packing, uint8_t*) {
  unsuitable();
}

#endif

}  // namespace headrace::codecs::jpeg_cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::codecs::jpeg_cpu {

HWY_EXPORT(double_row);
HWY_EXPORT(mix_rows);
HWY_EXPORT(pack);

// Neighbouring pixels round differently, so that on the whole none is favoured.

void smooth_across(const uint8_t* near, size_t samples, uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(double_row)(near, near, samples, 4, 8, out);
}

void smooth_down(const uint8_t* near, const uint8_t* far, bool far_is_below, size_t samples,
                 uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(mix_rows)(near, far, samples, far_is_below ? 2 : 1, out);
}

void smooth_both_ways(const uint8_t* near, const uint8_t* far, size_t samples, uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(double_row)(near, far, samples, 8, 7, out);
}

void pack_row(const uint8_t* first, const uint8_t* second, const uint8_t* third, size_t pixels,
              Packing packing, uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(pack)(first, second, third, pixels, packing, out);
}

}  // namespace headrace::codecs::jpeg_cpu
#endif
