#include "kernels/yuv/yuv.h"

#include <cstring>

#include "core/pool.h"

#include "core/simd_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/yuv/yuv.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

#if HEADRACE_HAS_VECTORS

using Words = hn::ScalableTag<int16_t>;

// A value for each of a vector's pixels, from `x` on.
template <class T, int kShift>
HWY_INLINE hn::Vec<Words> load_plane(const uint8_t* row, int x) {
  const T* values = reinterpret_cast<const T*>(row) + (x >> kShift);
  if constexpr (kShift == 1) {
    const hn::Repartition<int32_t, Words> pairs;
    const auto wide = hn::PromoteTo(pairs, hn::LoadU(hn::Rebind<T, decltype(pairs)>(), values));
    return hn::BitCast(Words(), hn::Or(wide, hn::ShiftLeft<16>(wide)));
  } else if constexpr (sizeof(T) == 1) {
    return hn::PromoteTo(Words(), hn::LoadU(hn::Rebind<T, Words>(), values));
  } else {
    return hn::BitCast(Words(), hn::LoadU(hn::Rebind<T, Words>(), values));
  }
}

// Returns how many pixels it has done.
template <class T, int kShift>
int convert_vectors(const YuvFrame& frame, int y, uint8_t* HWY_RESTRICT out) {
  const Words d;
  const hn::Rebind<uint8_t, Words> bytes;
  const YuvPlanes in = frame.in;
  const YuvMatrix matrix = frame.matrix;
  const uint8_t* luma = in.data[0] + int64_t{y} * in.pitch[0];
  const uint8_t* blue = in.data[1] + int64_t{y >> in.shift_y} * in.pitch[1];
  const uint8_t* red = in.data[2] + int64_t{y >> in.shift_y} * in.pitch[2];
  const int lanes = static_cast<int>(hn::Lanes(d)), up = 15 - in.depth, end = frame.width & ~1;
  if (end < lanes) return 0;

  for (int next = 0; next < end; next += lanes) {
    const int x = std::min(next, end - lanes);
    const auto centered = [&](hn::Vec<Words> values, int plane) HWY_ATTR {
      return hn::Sub(hn::ShiftLeftSame(values, up), hn::Set(d, matrix.center[plane]));
    };
    const auto first = centered(load_plane<T, 0>(luma, x), 0);
    const auto second = centered(load_plane<T, kShift>(blue, x), 1);
    const auto third = centered(load_plane<T, kShift>(red, x), 2);
    const auto channel = [&](int c) HWY_ATTR {
      auto sum = hn::Set(d, matrix.bias[c]);
      sum = hn::Add(sum, hn::MulFixedPoint15(first, hn::Set(d, matrix.weights[c][0])));
      sum = hn::Add(sum, hn::MulFixedPoint15(second, hn::Set(d, matrix.weights[c][1])));
      sum = hn::Add(sum, hn::MulFixedPoint15(third, hn::Set(d, matrix.weights[c][2])));
      return hn::DemoteTo(bytes, hn::ShiftRight<YuvMatrix::kResultBits>(sum));
    };
    hn::StoreInterleaved3(channel(0), channel(1), channel(2), bytes, out + ptrdiff_t{3} * x);
  }
  return end;
}

#else

template <class T, int kShift>
int convert_vectors(const YuvFrame& /*frame*/, int /*y*/, uint8_t* /*out*/) {
  return 0;
}

#endif

}  // namespace

void convert_yuv_row(const YuvFrame& frame, int y, uint8_t* out) {
  const YuvPlanes& in = frame.in;
  int x = 0;
  if (in.data[0] != nullptr && !in.is_from_engine && in.shift_x <= 1) {
    x = in.depth == 8 ? (in.shift_x == 1 ? convert_vectors<uint8_t, 1>(frame, y, out)
                                         : convert_vectors<uint8_t, 0>(frame, y, out))
                      : (in.shift_x == 1 ? convert_vectors<uint16_t, 1>(frame, y, out)
                                         : convert_vectors<uint16_t, 0>(frame, y, out));
  }
  for (; x < frame.width; x++) frame.convert_pixel(x, y, out + ptrdiff_t{3} * x);
}

}  // namespace headrace::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::kernels {

HWY_EXPORT(convert_yuv_row);

void convert_yuv(const YuvFrame& frame) {
  const auto convert_row = [&](int y, uint8_t* to) {
    HWY_DYNAMIC_DISPATCH(convert_yuv_row)(frame, y, to);
  };
  const int64_t row_bytes = int64_t{3} * frame.width;
  if (frame.orientation == Orientation()) {
    for (int y = 0; y < frame.height; y++) convert_row(y, frame.out + y * row_bytes);
    return;
  }
  // Several rows at a time, so that a turned frame is written a cache line at a time.
  constexpr int kRows = 32;
  const Array<uint8_t> rows = scratch<uint8_t>(kRows * row_bytes);
  const int64_t down = 3 * (frame.place_of(0, 1) - frame.place_of(0, 0));
  for (int top = 0; top < frame.height; top += kRows) {
    const int count = std::min(kRows, frame.height - top);
    for (int y = 0; y < count; y++) convert_row(top + y, rows.data() + y * row_bytes);
    for (int x = 0; x < frame.width; x++) {
      uint8_t* to = frame.out + 3 * frame.place_of(x, top);
      const uint8_t* from = rows.data() + ptrdiff_t{3} * x;
      for (int y = 0; y < count; y++) std::memcpy(to + y * down, from + y * row_bytes, 3);
    }
  }
}

}  // namespace headrace::kernels
#endif
