// Each 128 bits of a vector work on a block of their own.
#include "codecs/jpeg/cpu/idct.h"

#include "core/error.h"

#include "core/simd_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "codecs/jpeg/cpu/idct.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "codecs/jpeg/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::codecs::jpeg_cpu::HWY_NAMESPACE {

bool suitable() { return HEADRACE_HAS_VECTORS; }

#if HEADRACE_HAS_VECTORS

constexpr size_t kBlocks = hn::MaxLanes(d16) / 8;

// Up to this sum of magnitudes in a column, the first pass stays below 2^14, and libjpeg's sums of
// two of its results fit 16 bits. The columns of an image reach 1024 * sqrt(8).
constexpr int kHeaviestColumn = 2940;

// Four 8-point inputs or results for each block. `at[i]` holds elements i and i + 4, in pairs.
struct Pairs {
  V16 at[4];
};

struct Sums {
  V32 at[8];
};

// Eight coefficients of each block.
template <class D>
HWY_INLINE hn::Vec<D> load_from_blocks(D d, const int16_t* first, const uint32_t* offsets) {
  if constexpr (hn::MaxLanes(D()) == 8) {
    return hn::LoadU(d, first + offsets[0]);
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, load_from_blocks(half, first, offsets + hn::MaxLanes(half) / 8),
                       load_from_blocks(half, first, offsets));
  }
}

// The transform of Loeffler, Ligtenberg and Moschytz with 13-bit constants, multiplied out.
HWY_INLINE Sums transform(const Pairs& in, int32_t bias) {
  const V32 sum = hn::Add(weigh(in.at[0], 8192, 8192), hn::Set(d32, bias));
  const V32 difference = hn::Add(weigh(in.at[0], 8192, -8192), hn::Set(d32, bias));
  const V32 outer = weigh(in.at[2], 10703, 4433), inner = weigh(in.at[2], 4433, -10704);
  Sums out;
  const auto butterfly = [&](int i, V32 even, int w1, int w3, int w5, int w7) HWY_ATTR {
    const V32 odd = hn::Add(weigh(in.at[1], w1, w5), weigh(in.at[3], w3, w7));
    out.at[i] = hn::Add(even, odd);
    out.at[7 - i] = hn::Sub(even, odd);
  };
  butterfly(0, hn::Add(sum, outer), 11363, 9633, 6437, 2260);
  butterfly(1, hn::Add(difference, inner), 9633, -2259, -11362, -6436);
  butterfly(2, hn::Sub(difference, inner), 6437, -11362, 2261, 9633);
  butterfly(3, hn::Sub(sum, outer), 2260, -6436, 9633, -11363);
  return out;
}

// From the results down the columns to the inputs along four rows.
HWY_INLINE Pairs turn(const V32* left, const V32* right) {
  const auto row = [&](int y) HWY_ATTR { return hn::BitCast(d32, narrow<11>(left[y], right[y])); };
  const auto wide = [](V32 v) HWY_ATTR { return hn::BitCast(d64, v); };
  const V32 r0 = row(0), r1 = row(1), r2 = row(2), r3 = row(3);
  const auto a = wide(hn::InterleaveLower(r0, r1)), b = wide(hn::InterleaveUpper(d32, r0, r1));
  const auto c = wide(hn::InterleaveLower(r2, r3)), d = wide(hn::InterleaveUpper(d32, r2, r3));
  return {hn::BitCast(d16, hn::InterleaveLower(a, c)),
          hn::BitCast(d16, hn::InterleaveUpper(d64, a, c)),
          hn::BitCast(d16, hn::InterleaveLower(b, d)),
          hn::BitCast(d16, hn::InterleaveUpper(d64, b, d))};
}

HWY_INLINE void transform_four_rows(const Pairs& rows, uint8_t* out, size_t pitch) {
  const Sums x = transform(rows, (128 << 18) + (1 << 17));
  const auto four_samples = [](const V32* at) HWY_ATTR {
    return hn::BitCast(d32,
                       clamp_and_interleave(narrow<18>(at[0], at[2]), narrow<18>(at[1], at[3])));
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

HWY_FLATTEN bool transform_row(const int16_t* coefficients, std::span<const uint32_t> offsets,
                               const int16_t* quant, uint8_t* out, size_t pitch) {
  auto heaviest = hn::Zero(du16);
  for (size_t block = 0; block < offsets.size(); block += kBlocks, out += 8 * kBlocks) {
    const auto transform_four_columns = [&](int column) HWY_ATTR {
      const auto load = [&](int row) HWY_ATTR {
        const size_t place = place_in_block(row, column);
        return hn::Mul(load_from_blocks(d16, coefficients + place, &offsets[block]),
                       hn::LoadDup128(d16, quant + place));
      };
      const Pairs in{load(0), load(1), load(2), load(3)};
      const auto size = [&](int i) HWY_ATTR { return hn::BitCast(du16, hn::Abs(in.at[i])); };
      const auto halves =
          hn::SaturatedAdd(hn::SaturatedAdd(size(0), size(1)), hn::SaturatedAdd(size(2), size(3)));
      const auto swapped = hn::BitCast(du16, hn::ShiftLeft<16>(hn::BitCast(d32, halves)));
      heaviest = hn::Max(heaviest, hn::SaturatedAdd(halves, swapped));
      return transform(in, 1 << 10);
    };
    const Sums left = transform_four_columns(0), right = transform_four_columns(4);
    transform_four_rows(turn(left.at, right.at), out, pitch);
    transform_four_rows(turn(left.at + 4, right.at + 4), out + 4 * pitch, pitch);
  }
  return hn::AllFalse(du16, hn::Gt(heaviest, hn::Set(du16, kHeaviestColumn)));
}

#else

bool transform_row(const int16_t*, std::span<const uint32_t>, const int16_t*, uint8_t*, size_t) {
  fail(ErrorKind::kInternal, "this CPU does not suit our JPEG decoder");
}

#endif

}  // namespace headrace::codecs::jpeg_cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::codecs::jpeg_cpu {

HWY_EXPORT(suitable);
HWY_EXPORT(transform_row);

bool cpu_is_suitable() { return HWY_DYNAMIC_DISPATCH(suitable)(); }

bool transform_blocks(const int16_t* coefficients, std::span<const uint32_t> offsets,
                      const int16_t* quant, uint8_t* out, size_t pitch) {
  return HWY_DYNAMIC_DISPATCH(transform_row)(coefficients, offsets, quant, out, pitch);
}

}  // namespace headrace::codecs::jpeg_cpu
#endif
