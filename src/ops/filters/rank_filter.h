// What the filters share that pick one of the values under a rectangle.
#pragma once

#include "ops/filters/filtered_axes.h"

namespace headrace {

inline void describe_rank_input(SchemaBase& s) {
  s.input("input", "Images or videos, of an 8- or 16-bit type or float32.")
      .layouts("HW", "HWC", "FHWC", "CHW", "FCHW");
}

inline FilteredAxes declare_rank_output(Sample& sample) {
  const Tensor& input = sample.input(0);
  require(size_of(input.dtype) <= 2 || input.dtype == DType::kFloat32,
          "the input must have an 8- or 16-bit type or float32, got {}", input.dtype);
  const Layout layout = sample.layout(0);
  sample.set_output(0, input.shape, input.dtype, layout);
  return {input.shape, layout};
}

template <class Op>
Registered register_rank_filter(const char* name) {
  return register_sharing_op<Op>(name, kernels::filter::rank,
                                 HEADRACE_IF_CUDA(kernels::filter::rank_batch));
}

}  // namespace headrace
