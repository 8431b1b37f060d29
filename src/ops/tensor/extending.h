// Crops and slices whose `out_of_bounds_policy` continues the input with its own elements.
#pragma once

#include "kernels/copy/extend.h"
#include "op/op.h"
#include "ops/tensor/out_of_bounds.h"

namespace headrace {

// No strided copy can do that, so it is not fused. `Op` plans as if it padded.
template <CopyOp Op>
struct Extending {
  Op op;

  kernels::ExtendParams plan(Sample& sample) const {
    const kernels::CopyParams padding = op.plan(sample);
    const Shape& shape = sample.input(0).shape;
    require(shape.volume() > 0 || sample.output(0).shape.volume() == 0,
            "the input has shape {}, and so no elements to pad with", shape);
    kernels::ExtendParams params{.border = op.bounds.border()};
    for (int axis = 0; axis < shape.rank(); axis++)
      params.start.push_back(padding.axes[axis].start);
    return params;
  }
};

// For an operator that has its OutOfBounds in `bounds`, and keeps the order of the axes.
template <CopyOp Op>
Registered register_extending(const char* name) {
  return register_wrapped<Op>(name, {Backend::kCpu, Backend::kGpu}, [](Op op, const Node& node) {
    if (!op.bounds.extends()) return wrap_in<AsFusable>(std::move(op), node);
    return wrap_with_kernels<OnGpu, Extending<Op>, kernels::ExtendParams>(
        {std::move(op)}, node, kernels::extend, HEADRACE_IF_CUDA(kernels::extend_batch));
  });
}

}  // namespace headrace
