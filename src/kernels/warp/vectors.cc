// The sampler on the CPU. A row's positions are found first; then each vector of pixels gathers
// its taps, a word of each at a time. The arithmetic is that of pixel.h.
#include <algorithm>
#include <array>
#include <cstring>

#include "core/pool.h"
#include "kernels/warp/pixel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/warp/vectors.cc"
#include "core/simd_targets.h"

#include <hwy/foreach_target.h>  // must precede highway.h
#include <hwy/highway.h>

#include "core/pairs-inl.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::kernels::warping::HWY_NAMESPACE {

#if HEADRACE_HAS_VECTORS
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using headrace::HWY_NAMESPACE::PairSums;
constexpr hn::ScalableTag<int32_t> di;
constexpr hn::ScalableTag<uint32_t> du;
constexpr hn::ScalableTag<int16_t> d16;
constexpr hn::ScalableTag<uint8_t> d8;
constexpr hn::ScalableTag<float> df;
using Ints = hn::Vec<decltype(di)>;
using Floats = hn::Vec<decltype(df)>;
constexpr int kLanes = hn::MaxLanes(di);

// The input positions of one output row, in whole vectors.
class RowPositions {
 public:
  explicit RowPositions(const Task& task)
      : map_(task.map),
        width_(task.out_size.x),
        padded_((width_ + kLanes - 1) / kLanes * kLanes),
        memory_(scratch<float>(size_t{3} * padded_)) {
    std::fill_n(memory_.data(), 3 * padded_, 0.0f);
    // Images need no depths, so the columns' wave is kept in their place.
    if (const auto* water = std::get_if<WaterMap>(&map_)) {
      for (int x = 0; x < width_; x++) along(2)[x] = water->of_columns(x);
    }
  }

  int padded() const { return padded_; }
  float* along(int axis) const { return memory_.data() + axis * padded_; }

  void find(int y, int z) const {
    visit_map(map_, [&](const auto& map) HWY_ATTR { find(map, y, z); });
  }

 private:
  // Stores `position(x, its columns)` for each vector.
  template <class Find>
  HWY_INLINE void store(int axis, const Find& position) const {
    float* out = along(axis);
    Floats columns = hn::Iota(df, 0);
    for (int x = 0, end = padded_; x < end; x += kLanes) {
      hn::StoreU(position(x, columns), df, out + x);
      columns = hn::Add(columns, hn::Set(df, kLanes));
    }
  }

  void store_form(int axis, const LinearForm& form, int y, int z) const {
    const Floats step = hn::Set(df, form.per_x), start = hn::Set(df, form.row_start(y, z));
    store(axis, [&](int, Floats columns) HWY_ATTR { return hn::MulAdd(step, columns, start); });
  }

  void find(const AffineMap& map, int y, int z) const {
    store_form(0, map.to_x, y, z);
    store_form(1, map.to_y, y, z);
    store_form(2, map.to_z, y, z);
  }

  void find(const PerspectiveMap& map, int y, int z) const {
    find(AffineMap{map.to_x, map.to_y, map.divisor}, y, z);
    for (int axis = 0; axis < 2; axis++) {
      store(axis, [&](int x, Floats) HWY_ATTR {
        return hn::Div(hn::LoadU(df, along(axis) + x), hn::LoadU(df, along(2) + x));
      });
    }
  }

  void find(const TableMap& map, int y, int /*z*/) const {
    for (int axis = 0; axis < 2; axis++) {
      std::copy_n((axis == 0 ? map.xs : map.ys) + y * width_, width_, along(axis));
      store(axis, [&](int x, Floats) HWY_ATTR {
        return hn::Add(hn::LoadU(df, along(axis) + x), hn::Set(df, map.shift));
      });
    }
  }

  void find(const WaterMap& map, int y, int /*z*/) const {
    const Floats wave = hn::Set(df, map.of_rows(y)), row = hn::Set(df, static_cast<float>(y));
    store(0, [&](int, Floats columns) HWY_ATTR {
      return hn::MulAdd(hn::Set(df, map.of_rows.amplitude), wave, columns);
    });
    store(1, [&](int x, Floats) HWY_ATTR {
      return hn::MulAdd(hn::Set(df, map.of_columns.amplitude), hn::LoadU(df, along(2) + x), row);
    });
  }

  void find(const SphereMap& map, int y, int /*z*/) const {
    const Floats dy = hn::Set(df, static_cast<float>(y) + (0.5f - map.middle_y));
    float* ys = along(1);
    store(0, [&](int x, Floats columns) HWY_ATTR {
      const Floats dx = hn::Add(columns, hn::Set(df, 0.5f - map.middle_x));
      const Floats share =
          hn::Mul(hn::Sqrt(hn::MulAdd(dx, dx, hn::Mul(dy, dy))), hn::Set(df, map.inverse_radius));
      hn::StoreU(hn::MulAdd(dy, share, hn::Set(df, map.middle_y)), df, ys + x);
      return hn::MulAdd(dx, share, hn::Set(df, map.middle_x));
    });
  }

  void find(const JitterMap map, int y, int z) const {
    float *xs = along(0), *ys = along(1);
    for (int x = 0; x < width_; x++) {
      const Position at = map(x, y, z);
      xs[x] = at.x;
      ys[x] = at.y;
    }
  }

  const Map& map_;
  int width_, padded_;
  Array<float> memory_;
};

// The taps of a vector of pixels along one axis, as byte offsets. The fill's are negative.
template <int kTaps>
struct Taps {
  std::array<Ints, kTaps> offsets;
  Floats fraction;
};

HWY_INLINE Ints join(Ints a, Ints b) {
  return hn::Or(hn::Add(a, b), hn::And(hn::Or(a, b), hn::SignBit(di)));
}

HWY_NOINLINE Ints fold_lanes(Ints indices, int size, Border border) {
  std::array<int32_t, kLanes> lanes{};
  hn::StoreU(indices, di, lanes.data());
  for (int32_t& index : lanes) index = fold(index, size, border);
  return hn::LoadU(di, lanes.data());
}

// Quicker than the gather instruction, on processors that run it as microcode.
template <class D>
HWY_INLINE hn::Vec<D> load_words(D d, const uint8_t* base, const uint32_t* offsets) {
  constexpr int kCount = hn::MaxLanes(D());
  if constexpr (kCount > 4) {
    const hn::Half<D> half;
    return hn::Combine(d, load_words(half, base, offsets + kCount / 2),
                       load_words(half, base, offsets));
  } else {
    const auto word = [&](int i) HWY_ATTR {
      uint32_t value = 0;
      std::memcpy(&value, base + offsets[i], sizeof value);
      return hn::Set(d, value);
    };
    const hn::Repartition<uint64_t, D> pairs;
    return hn::BitCast(d, hn::OddEven(hn::BitCast(pairs, hn::OddEven(word(3), word(2))),
                                      hn::BitCast(pairs, hn::OddEven(word(1), word(0)))));
  }
}

// Samples one row into memory that has a vector to spare.
class RowSampler {
 public:
  RowSampler(const Task& task, const RowPositions& positions, uint8_t* row)
      : in_(task.in),
        fill_(task.fill),
        out_(row),
        positions_{positions.along(0), positions.along(1), positions.along(2)},
        sizes_{task.in_size.x, task.in_size.y, task.in_size.z},
        strides_{task.pixel_bytes, task.pixel_bytes * sizes_[0],
                 task.pixel_bytes * sizes_[0] * sizes_[1]},
        last_word_(strides_[2] * sizes_[2] - 4),
        width_(positions.padded()),
        border_(task.border) {}

  // These take a copy, which their stores cannot alias.
  template <bool kIsVolume>
  static HWY_NOINLINE void move(const RowSampler s) {
    for (int x = 0; x < s.width_; x += kLanes) {
      Ints offsets = join(s.taps<1>(0, x).offsets[0], s.taps<1>(1, x).offsets[0]);
      if (kIsVolume) offsets = join(offsets, s.taps<1>(2, x).offsets[0]);
      // Backwards, since a last word that is not full spills into the next pixel's first.
      for (int byte = (s.pixel_bytes() - 1) / 4 * 4; byte >= 0; byte -= 4) {
        s.store(s.fetch<true>(offsets, byte), x, byte);
      }
    }
  }

  template <int kChannels>
  static HWY_NOINLINE void blend_bytes(const RowSampler s) {
    const PairSums half(hn::Set(di, kByteWeightOne / 2));
    const auto to_weight = [](Floats fraction) HWY_ATTR {
      return hn::ConvertTo(di,
                           hn::MulAdd(fraction, hn::Set(df, kByteWeightOne), hn::Set(df, 0.5f)));
    };
    for (int x = 0; x < s.width_; x += kLanes) {
      const Taps<2> columns = s.taps<2>(0, x), rows = s.taps<2>(1, x);
      const Ints right = to_weight(columns.fraction), lower = to_weight(rows.fraction);
      PairSums corner = half;
      add_pairs(corner, right, lower);
      const Ints both = hn::ShiftRight<kByteWeightBits>(corner.total());
      const Ints upper_right = hn::Sub(right, both);
      const Ints upper_left = hn::Sub(hn::Sub(hn::Set(di, kByteWeightOne), lower), upper_right);

      PairSums first = half, second = half, third = half, fourth = half;
      const auto add_row = [&](Ints row, Ints weights) HWY_ATTR __attribute__((always_inline)) {
        const Ints a = s.fetch<kChannels != 4>(join(row, columns.offsets[0]), 0);
        const Ints b = s.fetch<kChannels != 4>(join(row, columns.offsets[1]), 0);
        const Ints low = halves(a, hn::ShiftLeft<16>(b)), high = halves(hn::ShiftRight<16>(a), b);
        const Ints even = hn::Set(di, 0x00FF00FF);
        add_pairs(first, hn::And(low, even), weights);
        add_pairs(second, hn::And(hn::ShiftRight<8>(low), even), weights);
        add_pairs(third, hn::And(high, even), weights);
        add_pairs(fourth, hn::And(hn::ShiftRight<8>(high), even), weights);
      };
      add_row(rows.offsets[0], halves(upper_left, hn::ShiftLeft<16>(upper_right)));
      add_row(rows.offsets[1], halves(hn::Sub(lower, both), hn::ShiftLeft<16>(both)));

      Ints pixels = to_byte<0>(first);
      if (kChannels > 1) pixels = hn::Or(pixels, hn::Or(to_byte<1>(second), to_byte<2>(third)));
      if (kChannels > 3) pixels = hn::Or(pixels, to_byte<3>(fourth));
      s.store(pixels, x, 0);
    }
  }

  template <int kTaps, bool kIsVolume>
  static HWY_NOINLINE void blend_floats(const RowSampler s) {
    constexpr int kAxes = kIsVolume ? 3 : 2;
    for (int x = 0; x < s.width_; x += kLanes) {
      std::array<Taps<kTaps>, kAxes> taps;
#pragma GCC unroll 3
      for (int axis = 0; axis < kAxes; axis++) taps[axis] = s.taps<kTaps>(axis, x);
      for (int byte = 0; byte < s.pixel_bytes(); byte += 4) {
        const Floats values = s.interpolate<kAxes - 1>(taps.data(), hn::Zero(di), byte);
        s.store(hn::BitCast(di, values), x, byte);
      }
    }
  }

 private:
  int pixel_bytes() const { return strides_[0]; }

  template <int kTaps>
  HWY_INLINE Taps<kTaps> taps(int axis, int x) const {
    Floats position = hn::LoadU(df, positions_[axis] + x);
    const Floats lowest = hn::Set(df, -kFarthest);
    position = hn::Min(hn::IfThenElse(hn::Gt(position, lowest), position, lowest), hn::Neg(lowest));
    if (kTaps > 1) position = hn::Sub(position, hn::Set(df, 0.5f));
    const Floats whole = hn::Floor(position);
    const Ints first = hn::Sub(hn::ConvertTo(di, whole), hn::Set(di, (kTaps - 1) / 2));

    Taps<kTaps> result;
    result.fraction = hn::Sub(position, whole);
    HWY_UNROLL(4)
    for (int k = 0; k < kTaps; k++) {
      const Ints index = hn::Add(first, hn::Set(di, k));
      Ints folded = hn::Clamp(index, hn::Zero(di), hn::Set(di, sizes_[axis] - 1));
      if (border_ == Border::kConstant) {
        folded = hn::Or(folded, hn::VecFromMask(di, hn::Ne(index, folded)));
      } else if (border_ != Border::kClamp && !hn::AllTrue(di, hn::Eq(index, folded))) {
        folded = fold_lanes(index, sizes_[axis], border_);
      }
      result.offsets[k] = hn::Mul(folded, hn::Set(di, strides_[axis]));
    }
    return result;
  }

  // The word from `byte` on of each pixel. If it `kMayOverhang`, it may end after the input.
  template <bool kMayOverhang>
  HWY_INLINE Ints fetch(Ints offsets, int byte) const {
    int32_t fill = 0;
    std::memcpy(&fill, fill_ + byte, sizeof fill);
    const auto outside = hn::Lt(offsets, hn::Zero(di));
    if (hn::AllTrue(di, outside)) return hn::Set(di, fill);

    const Ints wanted = hn::Add(hn::Max(offsets, hn::Zero(di)), hn::Set(di, byte));
    const Ints safe = kMayOverhang ? hn::Min(wanted, hn::Set(di, last_word_)) : wanted;
    alignas(64) uint32_t lanes[kLanes];
    hn::Store(hn::BitCast(du, safe), du, lanes);
    auto words = load_words(du, in_, lanes);
    if (kMayOverhang) words = words >> hn::BitCast(du, hn::ShiftLeft<3>(hn::Sub(wanted, safe)));
    return hn::IfThenElse(outside, hn::Set(di, fill), hn::BitCast(di, words));
  }

  HWY_INLINE void store(Ints words, int x, int byte) const {
    uint8_t* out = out_ + int64_t{x} * pixel_bytes() + byte;
    if (pixel_bytes() == 4) return hn::StoreU(hn::BitCast(d8, words), d8, out);
    if (pixel_bytes() == 1) {
      const hn::Rebind<uint8_t, decltype(du)> narrow;
      return hn::StoreU(hn::TruncateTo(narrow, hn::BitCast(du, words)), narrow, out);
    }
    if (pixel_bytes() == 3) {
      alignas(16) static constexpr uint8_t kBytes[16] = {0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14};
      static constexpr int32_t kWords[16] = {0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14};
      const Ints order = hn::And(hn::LoadU(di, kWords), hn::Set(di, kLanes - 1));
      const Ints blocks = hn::TableLookupBytes(words, hn::BitCast(di, hn::LoadDup128(d8, kBytes)));
      const Ints packed = hn::TableLookupLanes(blocks, hn::IndicesFromVec(di, order));
      return hn::StoreU(hn::BitCast(d8, packed), d8, out);
    }
    alignas(64) int32_t lanes[kLanes];
    hn::Store(words, di, lanes);
    HWY_UNROLL(8)
    for (int64_t i = 0; i < kLanes; i++) std::memcpy(out + i * pixel_bytes(), &lanes[i], 4);
  }

  // Along `kAxis` and those inside it.
  template <int kAxis, int kTaps>
  HWY_INLINE Floats interpolate(const Taps<kTaps>* taps, Ints offsets, int byte) const {
    std::array<Floats, kTaps> values;
#pragma GCC unroll 2
    for (int k = 0; k < kTaps; k++) {
      const Ints at = join(offsets, taps[kAxis].offsets[k]);
      if constexpr (kAxis == 0) {
        values[k] = hn::BitCast(df, fetch<false>(at, byte));
      } else {
        values[k] = interpolate<kAxis - 1>(taps, at, byte);
      }
    }
    const Floats t = taps[kAxis].fraction;
    if constexpr (kTaps == 2) {
      return hn::MulAdd(t, values[1] - values[0], values[0]);
    } else {
      const auto [a, b, c, d] = values;
      const Floats u = hn::Set(df, 1) - t, bend = u * (a - c) + t * (d - b);
      return b + t * t * (hn::Set(df, 3) - (t + t)) * (c - b) +
             hn::Set(df, kCubicSlope) * t * u * bend;
    }
  }

  // The low half of each lane from one vector, and the high half from the other.
  static HWY_INLINE Ints halves(Ints low, Ints high) {
    return hn::BitCast(di, hn::OddEven(hn::BitCast(d16, high), hn::BitCast(d16, low)));
  }

  // Adds the products of the low halves and of the high halves.
  static HWY_INLINE void add_pairs(PairSums& sums, Ints a, Ints b) {
    sums.add(hn::BitCast(d16, a), hn::BitCast(d16, b));
  }

  template <int kPlace>
  static HWY_INLINE Ints to_byte(const PairSums& sums) {
    return hn::ShiftLeft<8 * kPlace>(hn::ShiftRight<kByteWeightBits>(sums.total()));
  }

  const uint8_t *in_, *fill_;
  uint8_t* out_;
  std::array<const float*, 3> positions_;
  std::array<int, 3> sizes_, strides_;
  int last_word_, width_;
  Border border_;
};

// Asks for the input of an output row that comes soon. Its slanted path through memory is one that
// the processor's own prefetcher cannot follow.
void prefetch_row(const Task& task, const AffineMap map, int y, int z) {
  constexpr int kCacheLine = 64, kLongestStep = 16;
  const int step = std::clamp(kCacheLine / task.pixel_bytes, 1, kLongestStep);
  const Extents size = task.in_size;
  const auto index = [](Floats columns, const LinearForm& form, float start, int extent) HWY_ATTR {
    const Ints found =
        hn::ConvertTo(di, hn::MulAdd(hn::Set(df, form.per_x), columns, hn::Set(df, start)));
    return hn::Clamp(found, hn::Zero(di), hn::Set(di, extent - 1));
  };
  for (int x = y % step; x < task.out_size.x; x += step * kLanes) {
    const Floats columns = hn::ConvertTo(df, hn::Iota(di, 0) * hn::Set(di, step) + hn::Set(di, x));
    const Ints plane = index(columns, map.to_z, map.to_z.row_start(y, z), size.z);
    const Ints row =
        plane * hn::Set(di, size.y) + index(columns, map.to_y, map.to_y.row_start(y, z), size.y);
    const Ints pixel =
        row * hn::Set(di, size.x) + index(columns, map.to_x, map.to_x.row_start(y, z), size.x);
    alignas(64) int32_t offsets[kLanes];
    hn::Store(pixel * hn::Set(di, task.pixel_bytes), di, offsets);
    for (const int32_t offset : offsets) __builtin_prefetch(task.in + offset);
  }
}

auto choose_sampling(const Task& task) -> void (*)(RowSampler) {
  using S = RowSampler;
  switch (task.method) {
    case Method::kMove: return task.is_volume ? S::move<true> : S::move<false>;
    case Method::kBlendBytes:
      if (task.pixel_bytes == 1) return S::blend_bytes<1>;
      return task.pixel_bytes == 3 ? S::blend_bytes<3> : S::blend_bytes<4>;
    case Method::kLinear:
      return task.is_volume ? S::blend_floats<2, true> : S::blend_floats<2, false>;
    case Method::kCubic: break;
  }
  return S::blend_floats<4, false>;
}

}  // namespace

void run_task_in_rows(const Task& task) {
  const int64_t in_bytes =
      int64_t{task.pixel_bytes} * task.in_size.x * task.in_size.y * task.in_size.z;
  if (in_bytes < 4 || in_bytes > INT32_MAX) return run_task_plainly(task);

  const RowPositions positions(task);
  const auto row = scratch<uint8_t>(int64_t{positions.padded()} * task.pixel_bytes + 4 * kLanes);
  const RowSampler sampler(task, positions, row.data());
  const auto sample_row = choose_sampling(task);
  const int64_t row_bytes = int64_t{task.out_size.x} * task.pixel_bytes;
  constexpr int kRowsAhead = 3;
  const auto* affine = std::get_if<AffineMap>(&task.map);
  uint8_t* out = task.out;
  for (int z = 0; z < task.out_size.z; z++) {
    for (int y = 0; y < task.out_size.y; y++, out += row_bytes) {
      if (affine != nullptr) prefetch_row(task, *affine, y + kRowsAhead, z);
      positions.find(y, z);
      sample_row(sampler);
      std::memcpy(out, row.data(), row_bytes);
    }
  }
}

#else

void run_task_in_rows(const Task& task) { run_task_plainly(task); }

#endif
}  // namespace headrace::kernels::warping::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::kernels::warping {

HWY_EXPORT(run_task_in_rows);

void run_task(const Task& task) { HWY_DYNAMIC_DISPATCH(run_task_in_rows)(task); }

}  // namespace headrace::kernels::warping
#endif
