// The general path on the CPU. For each output index of the outermost axis it blends input slices
// into one of floats, and resamples that along the remaining axes while it is in cache.
#include <algorithm>
#include <array>
#include <type_traits>

#include "core/pool.h"
#include "kernels/resample/plan.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/resample/any.cc"
#include "core/simd_targets.h"

#include <hwy/foreach_target.h>  // must precede highway.h
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::kernels::resampling::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Calls `step(tag, index)` for whole vectors, and then for single lanes, which round alike.
template <class Step>
HWY_INLINE void for_each_vector(int64_t count, const Step& step) {
  const hn::ScalableTag<float> whole;
  const auto lanes = static_cast<int64_t>(hn::Lanes(whole));
  int64_t i = 0;
  for (; i + lanes <= count; i += lanes) step(whole, i);
  for (; i < count; i++) step(hn::CappedTag<float, 1>(), i);
}

template <class D, class In>
HWY_INLINE hn::Vec<D> load_as_float(D d, const In* in) {
  if constexpr (std::is_same_v<In, float>) {
    return hn::LoadU(d, in);
  } else {
    return hn::ConvertTo(
        d, hn::PromoteTo(hn::RebindToSigned<D>(), hn::LoadU(hn::Rebind<In, D>(), in)));
  }
}

// The weighted sum of `taps` runs of `count` elements, `stride` apart.
struct Blend {
  int64_t stride, count;
  const float* weights;
  int taps;
};

template <class In>
void blend_slices(const void* data, int64_t offset, const Blend blend, float* out) {
  const In* in = static_cast<const In*>(data) + offset;
  for_each_vector(blend.count, [=](auto d, int64_t i) HWY_ATTR {
    auto sum = hn::Zero(d);
    for (int k = 0; k < blend.taps; k++) {
      sum = hn::MulAdd(hn::Set(d, blend.weights[k]), load_as_float(d, in + k * blend.stride + i),
                       sum);
    }
    hn::StoreU(sum, d, out + i);
  });
}

// Rounds as `convert` does.
template <class Out>
void round_row(const float* values, int64_t count, void* data, int64_t offset) {
  Out* out = static_cast<Out*>(data) + offset;
  for_each_vector(count, [=](auto d, int64_t i) HWY_ATTR {
    const auto value = hn::LoadU(d, values + i);
    const auto nudged = hn::Add(value, hn::CopySignToAbs(hn::Set(d, 0.49999997f), value));
    const hn::Rebind<Out, decltype(d)> d_out;
    const auto whole = hn::ConvertTo(hn::RebindToSigned<decltype(d)>(), nudged);
    hn::StoreU(hn::DemoteTo(d_out, whole), d_out, out + i);
  });
}

using BlendFunction = void (*)(const void*, int64_t, Blend, float*);
using RoundFunction = void (*)(const float*, int64_t, void*, int64_t);

BlendFunction blend_function(DType dtype) {
  switch (dtype) {
    case DType::kUint8: return blend_slices<uint8_t>;
    case DType::kUint16: return blend_slices<uint16_t>;
    case DType::kInt16: return blend_slices<int16_t>;
    default: return blend_slices<float>;
  }
}

// Null for floats.
RoundFunction round_function(DType dtype) {
  switch (dtype) {
    case DType::kUint8: return round_row<uint8_t>;
    case DType::kUint16: return round_row<uint16_t>;
    case DType::kInt16: return round_row<int16_t>;
    default: return nullptr;
  }
}

// The innermost axis, where a pixel has too few channels to fill a vector. Each output element has
// an offset and weights of its own, so a vector can span pixels.
class GatherFilter {
 public:
  static constexpr int kMaxChannels = 7;

  GatherFilter() = default;
  GatherFilter(const AxisFilter& x, int channels)
      : channels_(channels),
        taps_(x.window()),
        count_(int64_t{x.out_size} * channels),
        offsets_(scratch<int32_t>(count_)),
        weights_(scratch<float>(count_ * taps_)) {
    const int row_start = x.span().begin;
    for (int i = 0; i < x.out_size; i++) {
      float* weights = &weights_[i * channels];
      x.write_weights(i, weights, count_);
      for (int c = 0; c < channels; c++) {
        offsets_[i * channels + c] = (x.window_start(i) - row_start) * channels + c;
        for (int k = 0; k < taps_; k++) weights[k * count_ + c] = weights[k * count_];
      }
    }
  }

  void apply(const float* row, float* out) const {
    const int32_t* all_offsets = offsets_.data();
    const float* weights = weights_.data();
    for_each_vector(count_, [&](auto d, int64_t i) HWY_ATTR {
      const auto offsets = hn::LoadU(hn::RebindToSigned<decltype(d)>(), all_offsets + i);
      auto sum = hn::Zero(d);
      for (int k = 0; k < taps_; k++) {
        sum = hn::MulAdd(hn::LoadU(d, weights + k * count_ + i),
                         hn::GatherIndex(d, row + k * channels_, offsets), sum);
      }
      hn::StoreU(sum, d, out + i);
    });
  }

 private:
  int channels_ = 0, taps_ = 0;
  int64_t count_ = 0;
  Array<int32_t> offsets_;
  Array<float> weights_;  // by tap, then element
};

class Resampler {
 public:
  Resampler(const Plan& plan, void* out)
      : plan_(plan),
        last_(plan.num_axes - 1),
        gathers_(plan.channels <= GatherFilter::kMaxChannels),
        round_(round_function(plan.out_dtype)),
        row_length_(plan.out_stride(last_ - 1)),
        out_(out) {
    if (gathers_) gather_ = GatherFilter(plan.axes[last_], static_cast<int>(plan.channels));
    if (round_ != nullptr) row_ = scratch<float>(row_length_);
    for (int axis = 0; axis < plan.num_axes - (gathers_ ? 1 : 0); axis++) {
      const AxisFilter& filter = plan.axes[axis];
      const int64_t taps = filter.window();
      weights_[axis] = scratch<float>(taps * filter.out_size);
      for (int i = 0; i < filter.out_size; i++) {
        filter.write_weights(i, &weights_[axis][i * taps], 1);
      }
      if (axis < last_) slices_[axis] = scratch<float>(plan.slice_size(axis));
    }
  }

  // Resamples `axis` and all inside it, and appends the result to the output. `offset` is where
  // the part of the axis that is read begins in `in`.
  void resample(int axis, BlendFunction blend, const void* in, int64_t offset) {
    if (axis == last_) return write_row(static_cast<const float*>(in));
    float* slice = slices_[axis].data();
    const int64_t inner_start = plan_.span_offset(axis + 1);
    for (int i = 0; i < plan_.axes[axis].out_size; i++) {
      blend_for(axis, i, blend, in, offset + inner_start, slice);
      resample(axis + 1, blend_slices<float>, slice, 0);
    }
  }

 private:
  void blend_for(int axis, int i, BlendFunction blend, const void* in, int64_t offset, float* out) {
    const AxisFilter& filter = plan_.axes[axis];
    const int64_t stride = plan_.in_stride(axis);
    const int taps = filter.window();
    blend(in, offset + (filter.window_start(i) - filter.span().begin) * stride,
          {stride, plan_.slice_size(axis), &weights_[axis][int64_t{i} * taps], taps}, out);
  }

  void write_row(const float* in) {
    float* row = round_ != nullptr ? row_.data() : static_cast<float*>(out_) + written_;
    if (gathers_) {
      gather_.apply(in, row);
    } else {
      for (int i = 0; i < plan_.axes[last_].out_size; i++) {
        blend_for(last_, i, blend_slices<float>, in, 0, row + i * plan_.channels);
      }
    }
    if (round_ != nullptr) round_(row, row_length_, out_, written_);
    written_ += row_length_;
  }

  const Plan& plan_;
  const int last_;
  const bool gathers_;
  const RoundFunction round_;
  const int64_t row_length_;
  void* const out_;
  int64_t written_ = 0;
  GatherFilter gather_;
  std::array<Array<float>, kMaxRank> weights_, slices_;
  Array<float> row_;
};

}  // namespace

void resample_slices(const Plan& plan, const void* in, void* out) {
  Resampler resampler(plan, out);
  for (int64_t plane = 0; plane < plan.planes; plane++) {
    resampler.resample(0, blend_function(plan.in_dtype), in,
                       plane * plan.in_stride(-1) + plan.span_offset(0));
  }
}

}  // namespace headrace::kernels::resampling::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::kernels::resampling {

HWY_EXPORT(resample_slices);

void resample_any(const Plan& plan, const void* in, void* out) {
  HWY_DYNAMIC_DISPATCH(resample_slices)(plan, in, out);
}

}  // namespace headrace::kernels::resampling
#endif
