// The fast path on the CPU. Each output row is made in three steps that stay in L1: blend input
// rows into one, filter that along x, and convert it into place.
#include <algorithm>
#include <array>
#include <cstring>
#include <type_traits>

#include "core/pool.h"
#include "kernels/resample/plan.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/resample/image.cc"
#include "core/simd_targets.h"

#include <hwy/foreach_target.h>  // must precede highway.h
#include <hwy/highway.h>

#include "core/pairs-inl.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::kernels::resampling::HWY_NAMESPACE {

#if HEADRACE_HAS_VECTORS
namespace {

// The input rows that make one output row. `weights` ends in a spare zero.
struct RowBlend {
  const uint8_t* first_row;
  int64_t stride;
  const int16_t* weights;
  int rows;
};

// Scales and shifts for a run of values whose channels alternate.
struct Normalization {
  static constexpr unsigned kPeriod = 48;  // whole pixels and whole vectors
  alignas(64) std::array<float, kPeriod + 16> scale, shift;

  void assign(const float* scales, const float* shifts, int channels) {
    for (int i = 0, c = 0; i < std::ssize(scale); i++, c = c + 1 == channels ? 0 : c + 1) {
      scale[i] = scales[c];
      shift[i] = shifts[c];
    }
  }
};

void blend_rows_plainly(const RowBlend& blend, int count, int16_t* out) {
  for (int i = 0; i < count; i++) {
    int sum = ImageJob::kFirstRounding;
    for (int k = 0; k < blend.rows; k++) {
      sum += blend.weights[k] * blend.first_row[k * blend.stride + i];
    }
    out[i] = static_cast<int16_t>(sum >> ImageJob::kFirstShift);
  }
}

namespace hn = hwy::HWY_NAMESPACE;
using D32 = hn::ScalableTag<int32_t>;
using D16 = hn::Repartition<int16_t, D32>;
using V32 = hn::Vec<D32>;
using V16 = hn::Vec<D16>;
constexpr D32 d32;
constexpr D16 d16;
constexpr hn::Rebind<float, D32> df;
constexpr int kLanes = hn::MaxLanes(d32);
constexpr int kBlocks = kLanes / 4;

using headrace::HWY_NAMESPACE::PairSums;

HWY_INLINE V16 load_widened(const uint8_t* bytes) {
  return hn::PromoteTo(d16, hn::LoadU(hn::Rebind<uint8_t, D16>(), bytes));
}

// Sums for one vector of 16-bit results.
struct BlendSums {
  PairSums lower, upper;

  HWY_INLINE void add(const uint8_t* row, const uint8_t* next_row, V16 weights) {
    const V16 a = load_widened(row), b = load_widened(next_row);
    lower.add(hn::InterleaveLower(d16, a, b), weights);
    upper.add(hn::InterleaveUpper(d16, a, b), weights);
  }
  HWY_INLINE void store(int16_t* out) const {
    hn::StoreU(hn::ReorderDemote2To(d16, hn::ShiftRight<ImageJob::kFirstShift>(lower.total()),
                                    hn::ShiftRight<ImageJob::kFirstShift>(upper.total())),
               d16, out);
  }
};

HWY_NOINLINE void blend_rows(const RowBlend blend, int count, int16_t* out) {
  constexpr int kVector = 2 * kLanes, kStep = 2 * kVector;
  if (count < kStep) return blend_rows_plainly(blend, count, out);
  const PairSums rounding(hn::Set(d32, ImageJob::kFirstRounding));
  for (int next = 0; next < count; next += kStep) {
    const int i = std::min(next, count - kStep);  // the last step overlaps the one before
    BlendSums left{rounding, rounding}, right{rounding, rounding};
    const uint8_t* row = blend.first_row + i;
    for (int k = 0;; k += 2, row += 2 * blend.stride) {
      int32_t pair = 0;
      std::memcpy(&pair, blend.weights + k, sizeof pair);
      const V16 weights = hn::BitCast(d16, hn::Set(d32, pair));
      const uint8_t* next_row = k + 1 < blend.rows ? row + blend.stride : row;
      left.add(row, next_row, weights);
      right.add(row + kVector, next_row + kVector, weights);
      if (k + 2 >= blend.rows) break;
    }
    left.store(out + i);
    right.store(out + i + kVector);
  }
}

// Each 128-bit block from its own offset.
template <class D>
HWY_INLINE hn::Vec<D> load_blocks(D d, const int16_t* row, const int32_t* offsets) {
  constexpr int kCount = hn::MaxLanes(D()) / 8;
  if constexpr (kCount == 1) {
    return hn::LoadU(d, row + offsets[0]);
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, load_blocks(half, row, offsets + kCount / 2),
                       load_blocks(half, row, offsets));
  }
}

// Filters a blended row along x. Each 128-bit block works on one output pixel, and in one round
// takes two taps of all its channels, or eight taps of a grey image. Four vectors make a group.
class ColumnFilter {
 public:
  static constexpr int kSpareInputs = 8;  // read past the row, with weights of zero
  static constexpr int kSpareOutputs = 2 * kLanes;

  ColumnFilter(const ImageJob& job, bool planar)
      : channels_(job.channels),
        out_channels_(job.out_channels),
        planar_(planar),
        taps_per_round_(channels_ == 1 ? 8 : 2),
        rounds_((job.x.window() + taps_per_round_ - 1) / taps_per_round_),
        groups_((job.x.out_size + kLanes - 1) / kLanes),
        offsets_(scratch<int32_t>(size_t{kLanes} * rounds_ * groups_)),
        weights_(scratch<int16_t>(size_t{kRoundWeights} * rounds_ * groups_)) {
    const AxisFilter& x = job.x;
    const int row_start = x.span().begin;
    std::array<int16_t, ImageJob::kMaxTaps> weights{};
    for (int slot = 0; slot < groups_ * kLanes; slot++) {
      // Planar output transposes the group's blocks, so its pixels go in transposed.
      const int group = slot / kLanes, place = slot % kLanes;
      const int pixel = planar ? group * kLanes + place % kBlocks * 4 + place / kBlocks : slot;
      const int i = std::min(pixel, x.out_size - 1);
      const int start = x.window_start(i) - row_start;
      x.write_weights(i, weights.data(), 1);
      for (int round = 0; round < rounds_; round++) {
        const size_t block = (size_t{1} * group * rounds_ + round) * kLanes + place;
        const int tap = round * taps_per_round_;
        offsets_[block] = (start + tap) * channels_;
        for (int lane = 0; lane < 8; lane += 2) {
          std::memcpy(&weights_[block * 8 + lane], &weights[tap + (channels_ == 1 ? lane : 0)],
                      2 * sizeof(int16_t));
        }
      }
    }
  }

  // Writes unclamped levels: interleaved, or as planes that are `pitch` apart.
  HWY_NOINLINE void apply(const int16_t* row, int32_t* levels, int pitch) const {
    if (channels_ == 1) {
      for_each_group(row, [&](int x, V32 a, V32 b, V32 c, V32 d) HWY_ATTR {
        transpose(a, b, c, d);
        hn::Store(to_levels(hn::Add(hn::Add(a, b), hn::Add(c, d))), d32, levels + x);
      });
    } else if (planar_) {
      const bool four = out_channels_ == 4;
      for_each_group(row, [&](int x, V32 a, V32 b, V32 c, V32 d) HWY_ATTR {
        transpose(a, b, c, d);
        hn::Store(to_levels(a), d32, levels + x);
        hn::Store(to_levels(b), d32, levels + pitch + x);
        hn::Store(to_levels(c), d32, levels + 2 * pitch + x);
        if (four) hn::Store(to_levels(d), d32, levels + 3 * pitch + x);
      });
    } else {
      static constexpr int32_t kAll[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
      static constexpr int32_t kThree[] = {0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0};
      const int channels = out_channels_;
      const V32 lanes = hn::LoadU(d32, channels == 4 ? kAll : kThree);
      const auto packed = hn::IndicesFromVec(d32, hn::And(lanes, hn::Set(d32, kLanes - 1)));
      const auto store = [&](int x, V32 pixels) HWY_ATTR {
        hn::StoreU(hn::TableLookupLanes(to_levels(pixels), packed), d32, levels + x * channels);
      };
      for_each_group(row, [&](int x, V32 a, V32 b, V32 c, V32 d) HWY_ATTR {
        store(x, a);
        store(x + kBlocks, b);
        store(x + 2 * kBlocks, c);
        store(x + 3 * kBlocks, d);
      });
    }
  }

 private:
  static constexpr int kVectorWeights = 2 * kLanes, kRoundWeights = 4 * kVectorWeights;

  // The byte order that puts each channel of two pixels side by side.
  HWY_INLINE V16 pairing() const {
    alignas(16) static constexpr uint8_t kOrders[3][16] = {
        {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
        {0, 1, 6, 7, 2, 3, 8, 9, 4, 5, 10, 11, 0, 1, 0, 1},
        {0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15}};
    const uint8_t* order = kOrders[std::max(channels_ - 2, 0)];
    return hn::BitCast(d16, hn::LoadDup128(hn::Repartition<uint8_t, D16>(), order));
  }

  // Calls `use(first pixel, four vectors of sums)`.
  template <class Use>
  HWY_INLINE void for_each_group(const int16_t* row, const Use& use) const {
    const V16 order = pairing();
    const int16_t* weights = weights_.data();
    const int32_t* offsets = offsets_.data();
    // A grey pixel's four lanes are added up afterwards.
    const PairSums rounding(hn::Set(d32, ImageJob::kSecondRounding / (channels_ == 1 ? 4 : 1)));
    const int rounds = rounds_, width = groups_ * kLanes;
    for (int x = 0; x < width; x += kLanes) {
      PairSums a = rounding, b = a, c = a, d = a;
      for (int round = 0; round < rounds; round++, offsets += kLanes, weights += kRoundWeights) {
        const auto add = [&](PairSums& sums, int vector) HWY_ATTR {
          const V16 values = load_blocks(d16, row, offsets + vector * kBlocks);
          sums.add(hn::TableLookupBytes(values, order),
                   hn::Load(d16, weights + vector * kVectorWeights));
        };
        add(a, 0), add(b, 1), add(c, 2), add(d, 3);
      }
      use(x, a.total(), b.total(), c.total(), d.total());
    }
  }

  // Within each block.
  static HWY_INLINE void transpose(V32& a, V32& b, V32& c, V32& d) {
    constexpr hn::Repartition<int64_t, D32> d64;
    const auto ab_lower = hn::BitCast(d64, hn::InterleaveLower(d32, a, b));
    const auto ab_upper = hn::BitCast(d64, hn::InterleaveUpper(d32, a, b));
    const auto cd_lower = hn::BitCast(d64, hn::InterleaveLower(d32, c, d));
    const auto cd_upper = hn::BitCast(d64, hn::InterleaveUpper(d32, c, d));
    a = hn::BitCast(d32, hn::InterleaveLower(d64, ab_lower, cd_lower));
    b = hn::BitCast(d32, hn::InterleaveUpper(d64, ab_lower, cd_lower));
    c = hn::BitCast(d32, hn::InterleaveLower(d64, ab_upper, cd_upper));
    d = hn::BitCast(d32, hn::InterleaveUpper(d64, ab_upper, cd_upper));
  }

  static HWY_INLINE V32 to_levels(V32 sums) { return hn::ShiftRight<ImageJob::kSecondShift>(sums); }

  int channels_, out_channels_;
  bool planar_;
  int taps_per_round_, rounds_, groups_;
  // For each block, by group, round and vector.
  Array<int32_t> offsets_;
  Array<int16_t> weights_;
};

HWY_INLINE void store_vector(hn::Vec<decltype(df)> values, float* out) {
  hn::StoreU(values, df, out);
}

HWY_INLINE void store_vector(hn::Vec<decltype(df)> values, Half* out) {
  constexpr hn::Rebind<hwy::float16_t, D32> dh;
  hn::StoreU(hn::DemoteTo(dh, values), dh, reinterpret_cast<hwy::float16_t*>(out));
}

HWY_INLINE void store_vector(V32 levels, uint8_t* out) {
  constexpr hn::Rebind<uint8_t, D32> d8;
  hn::StoreU(hn::DemoteTo(d8, levels), d8, out);
}

HWY_INLINE void store_vector(hn::Vec<decltype(df)> values, uint8_t* out) {
  // Adding just under a half and truncating rounds as `convert` does.
  const auto positive = hn::IfThenElseZero(hn::Gt(values, hn::Zero(df)), values);
  const auto nudged = hn::Add(hn::Min(positive, hn::Set(df, 255)), hn::Set(df, 0.49999997f));
  store_vector(hn::ConvertTo(d32, nudged), out);
}

// Takes a vector's worth or more. Without a Normalization, levels are stored as they are.
template <class Out>
void store_row(const int32_t* levels, int count, const Normalization* normalization, Out* out) {
  constexpr ptrdiff_t kRowsAhead = 2;
  const auto for_each_vector = [=](const auto& store) HWY_ATTR {
    unsigned phase = 0;
    for (int i = 0; i < count - kLanes; i += kLanes) {
      // A batch is too large for the cache, and stores that wait for it would hold up all else.
      __builtin_prefetch(out + kRowsAhead * count + i, /*for writing*/ 1);
      store(i, phase);
      phase = phase + kLanes == Normalization::kPeriod ? 0 : phase + kLanes;
    }
    store(count - kLanes, (count - kLanes) % Normalization::kPeriod);
  };
  if constexpr (std::is_same_v<Out, uint8_t>) {
    if (normalization == nullptr) {
      return for_each_vector([=](int i, unsigned)
                                 HWY_ATTR { store_vector(hn::LoadU(d32, levels + i), out + i); });
    }
  }
  for_each_vector([=](int i, unsigned phase) HWY_ATTR {
    const V32 level = hn::Clamp(hn::LoadU(d32, levels + i), hn::Zero(d32), hn::Set(d32, 255));
    store_vector(hn::MulAdd(hn::ConvertTo(df, level), hn::LoadU(df, &normalization->scale[phase]),
                            hn::LoadU(df, &normalization->shift[phase])),
                 out + i);
  });
}

// Stores `count` levels from element `index` of the output on.
HWY_NOINLINE void store_output(const ImageJob& job, const int32_t* levels, int count,
                               const Normalization& normalization, int64_t index) {
  if (job.dtype == DType::kFloat32) {
    store_row(levels, count, &normalization, static_cast<float*>(job.out) + index);
  } else if (job.dtype == DType::kFloat16) {
    store_row(levels, count, &normalization, static_cast<Half*>(job.out) + index);
  } else {
    store_row(levels, count, job.converts ? &normalization : nullptr,
              static_cast<uint8_t*>(job.out) + index);
  }
}

// Leaves out rows of no weight, which the first and last taps often are.
RowBlend trimmed(RowBlend blend) {
  while (blend.weights[blend.rows - 1] == 0) blend.rows--;
  for (; blend.weights[0] == 0; blend.weights++, blend.rows--) blend.first_row += blend.stride;
  return blend;
}

}  // namespace

void resample_image_rows(const ImageJob& job) {
  const bool planar = job.planar || job.channels == 1;
  const int height = job.y.out_size, width = job.x.out_size;

  // An output row is one run of interleaved values, or one run for each channel.
  const int runs = planar ? job.out_channels : 1, run_channels = job.out_channels / runs;
  const int run_length = width * run_channels;
  if (run_length < kLanes) return resample_image_plainly(job);

  const ColumnFilter columns(job, planar);
  std::array<Normalization, ImageJob::kMaxChannels> normalizations;
  for (int run = 0; run < runs; run++) {
    normalizations[run].assign(job.scale + run, job.shift + run, run_channels);
  }

  const AxisFilter::Span span = job.x.span();
  const int blended_count = span.size() * job.channels;
  const auto blended = scratch<int16_t>(blended_count + ColumnFilter::kSpareInputs);
  std::fill_n(blended.data() + blended_count, ColumnFilter::kSpareInputs, 0);
  const int pitch = (width + kLanes - 1) / kLanes * kLanes;
  const auto levels = scratch<int32_t>(pitch * job.out_channels + ColumnFilter::kSpareOutputs);

  const int64_t stride = int64_t{job.x.in_size} * job.channels;
  std::array<int16_t, ImageJob::kMaxTaps + 1> weights{};
  for (int64_t plane = 0; plane < job.planes; plane++) {
    const uint8_t* in = job.in + plane * job.y.in_size * stride + span.begin * job.channels;
    for (int y = 0; y < height; y++) {
      job.y.write_weights(y, weights.data(), 1);
      const RowBlend blend{in + job.y.window_start(y) * stride, stride, weights.data(),
                           job.y.window()};
      blend_rows(trimmed(blend), blended_count, blended.data());
      columns.apply(blended.data(), levels.data(), pitch);
      for (int run = 0; run < runs; run++) {
        store_output(job, levels.data() + run * pitch, run_length, normalizations[run],
                     ((plane * runs + run) * height + y) * run_length);
      }
    }
  }
}

#else

void resample_image_rows(const ImageJob& job) { resample_image_plainly(job); }

#endif
}  // namespace headrace::kernels::resampling::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::kernels::resampling {

HWY_EXPORT(resample_image_rows);

void resample_image(const ImageJob& job) { HWY_DYNAMIC_DISPATCH(resample_image_rows)(job); }

}  // namespace headrace::kernels::resampling
#endif
