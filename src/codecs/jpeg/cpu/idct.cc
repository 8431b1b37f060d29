// Each 128 bits of a vector work on a block of their own.
#include "codecs/jpeg/cpu/idct.h"

#include "core/error.h"

#include "core/simd_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "codecs/jpeg/cpu/idct.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "codecs/jpeg/cpu/idct_lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::codecs::jpeg_cpu::HWY_NAMESPACE {

bool suitable() { return HEADRACE_HAS_VECTORS; }

#if HEADRACE_HAS_VECTORS

constexpr size_t kBlocks = hn::MaxLanes(d16) / 8;

// Up to this sum of magnitudes in a column, the first pass stays below 2^14, and libjpeg's sums of
// two of its results fit 16 bits. The columns of an image reach 1024 * sqrt(8).
constexpr int kHeaviestColumn = 2940;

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

template <int kResult>
HWY_INLINE void butterfly(const Pairs& in, V32 even, Sums& out) {
  constexpr int kAt = 8 + 4 * kResult;
  const V32 odd = add_weighed<kAt + 2>(add_weighed<kAt>(hn::Zero(d32), in.at[1]), in.at[3]);
  out.at[kResult] = hn::Add(even, odd);
  out.at[7 - kResult] = hn::Sub(even, odd);
}

HWY_INLINE Sums transform(const Pairs& in, int32_t bias) {
  const V32 sum = add_weighed<0>(hn::Set(d32, bias), in.at[0]);
  const V32 difference = add_weighed<2>(hn::Set(d32, bias), in.at[0]);
  const V32 outer = add_weighed<4>(hn::Zero(d32), in.at[2]);
  const V32 inner = add_weighed<6>(hn::Zero(d32), in.at[2]);
  Sums out;
  butterfly<0>(in, hn::Add(sum, outer), out);
  butterfly<1>(in, hn::Add(difference, inner), out);
  butterfly<2>(in, hn::Sub(difference, inner), out);
  butterfly<3>(in, hn::Sub(sum, outer), out);
  return out;
}

HWY_INLINE void transform_four_rows(const Pairs& rows, uint8_t* out, size_t pitch) {
  store_four_rows(transform(rows, (128 << kRowShift) + (1 << (kRowShift - 1))), out, pitch);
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
      heaviest = hn::Max(heaviest, sum_of_pairs(halves));
      return transform(in, 1 << (kColumnShift - 1));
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
