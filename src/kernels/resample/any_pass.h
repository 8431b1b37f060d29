// The general path on the GPU as passes, one for each axis, in which a thread makes one element.
// It is written for the host too, where tests run it.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/convert.h"
#include "core/portable.h"
#include "kernels/resample/plan.h"

namespace headrace::kernels::resampling {

struct AnyJob {
  Plan plan;
  const void* in;
  void* out;
};

// Filters the middle axis of outer x filter.in_size x inner elements.
struct Pass {
  const void* in;
  void* out;
  float* weights;  // by tap, then output index
  DType in_dtype, out_dtype;
  AxisFilter filter;
  int64_t outer, inner;
  int64_t in_offset, in_outer_stride, in_stride;

  HEADRACE_HOST_DEVICE int64_t out_count() const { return outer * filter.out_size * inner; }

  HEADRACE_HOST_DEVICE void make_weights(int i) const {
    filter.write_weights(i, weights + i, filter.out_size);
  }

  HEADRACE_HOST_DEVICE void make_element(int64_t index) const {
    const int64_t slice = index / inner, outer_index = slice / filter.out_size;
    const auto i = static_cast<int>(slice - outer_index * filter.out_size);
    const int64_t offset = in_offset + outer_index * in_outer_stride +
                           filter.window_start(i) * in_stride + (index - slice * inner);
    float sum = 0;
    visit_resampled(in_dtype, [&]<class In>(In) { sum = weighted_sum<In>(offset, i); });
    visit_resampled(out_dtype, [&]<class Out>(Out) { store<Out>(index, sum); });
  }

 private:
  // Other types have been refused, and get no code.
  template <class Visitor>
  static HEADRACE_HOST_DEVICE void visit_resampled(DType dtype, Visitor visitor) {
    visit_element(dtype, [&]<class T>(T value) {
      if constexpr (std::is_same_v<T, uint8_t> || std::is_same_v<T, uint16_t> ||
                    std::is_same_v<T, int16_t> || std::is_same_v<T, float>) {
        visitor(value);
      }
    });
  }

  template <class In>
  HEADRACE_HOST_DEVICE float weighted_sum(int64_t offset, int i) const {
    const In* values = static_cast<const In*>(in) + offset;
    float sum = 0;
    for (int64_t k = 0; k < filter.window(); k++) {
      sum = std::fma(weights[k * filter.out_size + i], static_cast<float>(values[k * in_stride]),
                     sum);
    }
    return sum;
  }

  template <class Out>
  HEADRACE_HOST_DEVICE void store(int64_t index, float value) const {
    static_cast<Out*>(out)[index] = convert<Out>(value);
  }
};

// Calls `use(axis, pass)` for each pass of a job, whose memory it takes from `take(floats)`.
template <class Take, class Use>
void for_each_pass(const AnyJob& job, const Take& take, const Use& use) {
  const Plan& plan = job.plan;
  Pass pass{job.in, nullptr, nullptr, plan.in_dtype};
  pass.outer = plan.planes;
  for (int axis = 0; axis < plan.num_axes; axis++) {
    const bool last = axis == plan.num_axes - 1;
    pass.filter = plan.axes[axis];
    pass.inner = plan.slice_size(axis);
    pass.in_stride = plan.in_stride(axis);
    // After the first pass, the input holds only the part of this axis that is read.
    pass.in_offset = plan.span_offset(axis + 1) - (axis == 0 ? 0 : plan.span_offset(axis));
    pass.in_outer_stride = axis == 0 ? plan.in_stride(-1) : plan.slice_size(axis - 1);
    pass.weights = take(int64_t{pass.filter.window()} * pass.filter.out_size);
    pass.out = last ? job.out : take(pass.out_count());
    pass.out_dtype = last ? plan.out_dtype : DType::kFloat32;
    use(axis, pass);
    pass.in = pass.out;
    pass.in_dtype = pass.out_dtype;
    pass.outer *= pass.filter.out_size;
  }
}

}  // namespace headrace::kernels::resampling
