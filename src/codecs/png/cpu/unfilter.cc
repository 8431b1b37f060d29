// A byte depends on those to its left and above, so neither a row nor a column fills a vector.
// A diagonal does: each lane takes a row, and stays one pixel behind the lane of the row above.
#include "codecs/png/cpu/unfilter.h"

#include <array>

#include "core/simd_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "codecs/png/cpu/unfilter.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::codecs::png_cpu::HWY_NAMESPACE {

#if HEADRACE_HAS_VECTORS
namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::FixedTag<uint8_t, kBandRows> d;
using V = hn::Vec<decltype(d)>;

struct Square {
  V at[kBandRows];
};

HWY_INLINE Square interleave_halves(const Square& in) {
  Square out;
#pragma GCC unroll 8
  for (int i = 0; i < kBandRows / 2; ++i) {
    out.at[2 * i] = hn::InterleaveLower(d, in.at[i], in.at[i + kBandRows / 2]);
    out.at[2 * i + 1] = hn::InterleaveUpper(d, in.at[i], in.at[i + kBandRows / 2]);
  }
  return out;
}

HWY_INLINE Square transpose(const Square& in) {
  return interleave_halves(interleave_halves(interleave_halves(interleave_halves(in))));
}

// The predictor is the larger neighbour if the corner lies in the lowest third between the two,
// the smaller if it lies in the highest third, and else the corner. That needs no wider lanes.
HWY_INLINE V paeth(V left, V up, V corner) {
  const V low = hn::Min(left, up), high = hn::Max(left, up);
  const V below = hn::SaturatedSub(corner, low), over = hn::SaturatedSub(high, corner);
  const auto is_at_most_half = [](V part, V whole) HWY_ATTR {
    return hn::Eq(hn::Min(part, hn::SaturatedSub(whole, part)), part);
  };
  return hn::IfThenElse(is_at_most_half(below, over), high,
                        hn::IfThenElse(is_at_most_half(over, below), low, corner));
}

HWY_INLINE V average(V a, V b) {
  return hn::Sub(hn::AverageRound(a, b), hn::And(hn::Xor(a, b), hn::Set(d, 1)));
}

// With some neighbours set to zero, Paeth's filter is each of the others but the average.
class Predictor {
 public:
  explicit Predictor(V filters)
      : averages_(hn::Eq(filters, hn::Set(d, kAverage))),
        left_(lanes_with(filters, {0, 255, 0, 0, 255})),
        up_(lanes_with(filters, {0, 0, 255, 0, 255})),
        corner_(hn::And(left_, up_)),
        any_averages_(!hn::AllFalse(d, averages_)) {}

  HWY_INLINE V operator()(V left, V up, V corner) const {
    const V guess = paeth(hn::And(left, left_), hn::And(up, up_), hn::And(corner, corner_));
    if (HWY_LIKELY(!any_averages_)) return guess;
    return hn::IfThenElse(averages_, average(left, up), guess);
  }

 private:
  static V lanes_with(V filters, const std::array<uint8_t, kBandRows>& for_each_filter) {
    return hn::TableLookupBytes(hn::LoadU(d, for_each_filter.data()), filters);
  }

  hn::Mask<decltype(d)> averages_;
  V left_, up_, corner_;
  bool any_averages_;
};

template <int kStep>
HWY_NOINLINE void unfilter_diagonals(const Band& band) {
  std::array<const uint8_t*, kBandRows> in;
  std::array<uint8_t*, kBandRows> out;
  std::array<uint8_t, kBandRows> filters, delays;
  for (int lane = 0; lane < kBandRows; ++lane) {
    const int row = lane < band.count ? lane : 0;  // the first row overwrites spare lanes' results
    filters[lane] = band.rows[row * band.pitch];
    delays[lane] = row * kStep;
    in[lane] = band.rows + row * band.pitch + 1 - delays[lane];
    out[lane] = band.out + row * band.out_pitch - delays[lane];
  }
  const Predictor predict(hn::LoadU(d, filters.data()));
  const size_t longest_delay = delays[band.count - 1], end = band.bytes + longest_delay;

  // The results and the bytes above them, for the last pixel.
  V lefts[kStep], corners[kStep];
  for (int i = 0; i < kStep; ++i) lefts[i] = corners[i] = hn::Zero(d);

  for (size_t x = 0; x < end; x += kBandRows) {
    Square square;
#pragma GCC unroll 16
    for (int lane = 0; lane < kBandRows; ++lane) square.at[lane] = hn::LoadU(d, in[lane] + x);
    square = transpose(square);
    for (int i = 0; i < kBandRows && x < longest_delay; ++i) {  // zeros lie left of the image
      const auto is_early = hn::Gt(hn::LoadU(d, delays.data()), hn::Set(d, x + i));
      square.at[i] = hn::IfThenZeroElse(is_early, square.at[i]);
    }

    const uint8_t* above = band.above + x - (kBandRows - 1);
#pragma GCC unroll 16
    for (int i = 0; i < kBandRows; ++i) {
      const V up = hn::CombineShiftRightBytes<kBandRows - 1>(d, lefts[0], hn::LoadU(d, above + i));
      square.at[i] = hn::Add(square.at[i], predict(lefts[0], up, corners[0]));
#pragma GCC unroll 8
      for (int k = 1; k < kStep; ++k) {
        lefts[k - 1] = lefts[k];
        corners[k - 1] = corners[k];
      }
      lefts[kStep - 1] = square.at[i];
      corners[kStep - 1] = up;
    }

    square = transpose(square);
#pragma GCC unroll 16
    for (int lane = kBandRows - 1; lane >= 0; --lane) hn::StoreU(square.at[lane], d, out[lane] + x);
  }
}

// For rows that do not look to the left.
void unfilter_columns(const Band& band) {
  const hn::ScalableTag<uint8_t> wide;
  const uint8_t* above = band.above;
  for (int y = 0; y < band.count; ++y) {
    const uint8_t* row = band.rows + y * band.pitch;
    uint8_t* out = band.out + y * band.out_pitch;
    const auto used = hn::Set(wide, row[0] == kUp ? 255 : 0);
    for (size_t x = 0, end = band.bytes; x < end; x += hn::Lanes(wide)) {
      const auto up = hn::And(hn::LoadU(wide, above + x), used);
      hn::StoreU(hn::Add(hn::LoadU(wide, row + 1 + x), up), wide, out + x);
    }
    above = out;
  }
}

bool unfilter_band(const Band& band) {
  bool looks_left = false;
  for (int y = 0; y < band.count; ++y) {
    const uint8_t filter = band.rows[y * band.pitch];
    looks_left |= filter != kNone && filter != kUp;
  }
  switch (looks_left ? band.step : 0) {
    case 0: unfilter_columns(band); break;
    case 1: unfilter_diagonals<1>(band); break;
    case 2: unfilter_diagonals<2>(band); break;
    case 3: unfilter_diagonals<3>(band); break;
    case 4: unfilter_diagonals<4>(band); break;
    case 6: unfilter_diagonals<6>(band); break;
    default: unfilter_diagonals<8>(band);
  }
  return true;
}

#else

bool unfilter_band(const Band& /*band*/) { return false; }

#endif

}  // namespace headrace::codecs::png_cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::codecs::png_cpu {

HWY_EXPORT(unfilter_band);

bool unfilter(const Band& band) { return HWY_DYNAMIC_DISPATCH(unfilter_band)(band); }

}  // namespace headrace::codecs::png_cpu
#endif
