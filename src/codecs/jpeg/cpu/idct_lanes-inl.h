// The steps of the inverse transform that depend on where a pair's two elements lie in a vector
// (see `place_in_block`). Included once per target.
#if defined(HEADRACE_JPEG_CPU_IDCT_LANES) == defined(HWY_TARGET_TOGGLE)
#ifdef HEADRACE_JPEG_CPU_IDCT_LANES
#undef HEADRACE_JPEG_CPU_IDCT_LANES
#else
#define HEADRACE_JPEG_CPU_IDCT_LANES
#endif

#include <hwy/highway.h>

#include <cstddef>
#include <cstdint>

#include "codecs/jpeg/cpu/vectors-inl.h"

#if HEADRACE_HAS_VECTORS
HWY_BEFORE_NAMESPACE();
namespace headrace::codecs::jpeg_cpu::HWY_NAMESPACE {

using Sizes = hn::Vec<decltype(du16)>;

// The bits that each pass drops from its sums.
constexpr int kColumnShift = 11, kRowShift = 18;

// The transform of Loeffler, Ligtenberg and Moschytz with 13-bit constants, multiplied out. Each
// line has two pairs of weights.
alignas(16) constexpr int16_t kWeights[] = {
    8192,  8192,   8192,   -8192,   // of elements 0 and 4, twice
    10703, 4433,   4433,   -10704,  // of 2 and 6, twice
    11363, 6437,   9633,   2260,    // of 1 and 5, and of 3 and 7, in results 0 and 7
    9633,  -11362, -2259,  -6436,   // in 1 and 6
    6437,  2261,   -11362, 9633,    // in 2 and 5
    2260,  9633,   -6436,  -11363,  // in 3 and 4
};

// Four 8-point inputs or results for each block. `at[i]` holds elements i and i + 4, in pairs.
struct Pairs {
  V16 at[4];
};

struct Sums {
  V32 at[8];
};

#if !HWY_ARCH_ARM_A64

// With the weights from `kWeights[kAt]` on.
template <int kAt>
HWY_INLINE V32 add_weighed(V32 sum, V16 pairs) {
  return hn::Add(sum, weigh(pairs, kWeights[kAt], kWeights[kAt + 1]));
}

// One lane of each pair gets the sum of both, and the other no more than that.
HWY_INLINE Sizes sum_of_pairs(Sizes pairs) {
  return hn::SaturatedAdd(pairs, hn::BitCast(du16, hn::ShiftLeft<16>(hn::BitCast(d32, pairs))));
}

// From the results down the columns to the inputs along four rows.
HWY_INLINE Pairs turn(const V32* left, const V32* right) {
  const auto row = [&](int y) HWY_ATTR {
    return hn::BitCast(d32, narrow<kColumnShift>(left[y], right[y]));
  };
  const auto wide = [](V32 v) HWY_ATTR { return hn::BitCast(d64, v); };
  const V32 r0 = row(0), r1 = row(1), r2 = row(2), r3 = row(3);
  const auto a = wide(hn::InterleaveLower(r0, r1)), b = wide(hn::InterleaveUpper(d32, r0, r1));
  const auto c = wide(hn::InterleaveLower(r2, r3)), d = wide(hn::InterleaveUpper(d32, r2, r3));
  return {hn::BitCast(d16, hn::InterleaveLower(a, c)),
          hn::BitCast(d16, hn::InterleaveUpper(d64, a, c)),
          hn::BitCast(d16, hn::InterleaveLower(b, d)),
          hn::BitCast(d16, hn::InterleaveUpper(d64, b, d))};
}

// From the results along four rows to their samples.
HWY_INLINE void store_four_rows(const Sums& x, uint8_t* out, size_t pitch) {
  const auto four_samples = [](const V32* at) HWY_ATTR {
    return hn::BitCast(d32, clamp_and_interleave(narrow<kRowShift>(at[0], at[2]),
                                                 narrow<kRowShift>(at[1], at[3])));
  };
  const V32 left = four_samples(x.at), right = four_samples(x.at + 4);
  const auto rows_0_1 = hn::BitCast(d64, hn::InterleaveLower(left, right));
  const auto rows_2_3 = hn::BitCast(d64, hn::InterleaveUpper(d32, left, right));
  const V8 rows_0_2 = hn::BitCast(d8, hn::ConcatEven(d64, rows_2_3, rows_0_1));
  const V8 rows_1_3 = hn::BitCast(d8, hn::ConcatOdd(d64, rows_2_3, rows_0_1));
  const hn::Half<decltype(d8)> half;
  hn::StoreU(hn::LowerHalf(half, rows_0_2), half, out);
  hn::StoreU(hn::LowerHalf(half, rows_1_3), half, out + pitch);
  hn::StoreU(hn::UpperHalf(half, rows_0_2), half, out + 2 * pitch);
  hn::StoreU(hn::UpperHalf(half, rows_1_3), half, out + 3 * pitch);
}

#else

// The same for NEON, whose widening and narrowing instructions work on halves of a vector. Through
// Highway's operations, a block takes about twice as many instructions.

template <int kAt>
HWY_INLINE V32 add_weighed(V32 sum, V16 pairs) {
  const int16x8_t weights = vld1q_s16(kWeights + kAt / 8 * 8);
  const int32x4_t first = vmlal_laneq_s16(sum.raw, vget_low_s16(pairs.raw), weights, kAt % 8);
  return V32(vmlal_high_laneq_s16(first, pairs.raw, weights, kAt % 8 + 1));
}

HWY_INLINE Sizes sum_of_pairs(Sizes pairs) {
  return hn::SaturatedAdd(pairs, hn::CombineShiftRightBytes<8>(du16, pairs, pairs));
}

HWY_INLINE Pairs turn(const V32* left, const V32* right) {
  const auto row = [&](int y) {
    return vshrn_high_n_s32(vshrn_n_s32(left[y].raw, kColumnShift), right[y].raw, kColumnShift);
  };
  const int16x8x2_t upper = vtrnq_s16(row(0), row(1)), lower = vtrnq_s16(row(2), row(3));
  const auto columns = [&](int i) {
    return vtrnq_s32(vreinterpretq_s32_s16(upper.val[i]), vreinterpretq_s32_s16(lower.val[i]));
  };
  const int32x4x2_t even = columns(0), odd = columns(1);
  return {hn::BitCast(d16, V32(even.val[0])), hn::BitCast(d16, V32(odd.val[0])),
          hn::BitCast(d16, V32(even.val[1])), hn::BitCast(d16, V32(odd.val[1]))};
}

HWY_INLINE void store_four_rows(const Sums& x, uint8_t* out, size_t pitch) {
  const auto high_halves = [&](int i) {
    return hn::ConcatOdd(d16, hn::BitCast(d16, x.at[i + 1]), hn::BitCast(d16, x.at[i])).raw;
  };
  const auto four_columns = [&](int i) {
    constexpr int kRest = kRowShift - 16;
    return vqshrun_high_n_s16(vqshrun_n_s16(high_halves(i), kRest), high_halves(i + 2), kRest);
  };
  const uint8x16_t left = four_columns(0), right = four_columns(4);
  const uint8x16x2_t even_and_odd_rows = vuzpq_u8(left, right);
  const uint8x16x2_t rows = vuzpq_u8(even_and_odd_rows.val[0], even_and_odd_rows.val[1]);
  vst1_u8(out, vget_low_u8(rows.val[0]));
  vst1_u8(out + pitch, vget_high_u8(rows.val[0]));
  vst1_u8(out + 2 * pitch, vget_low_u8(rows.val[1]));
  vst1_u8(out + 3 * pitch, vget_high_u8(rows.val[1]));
}

#endif

}  // namespace headrace::codecs::jpeg_cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
