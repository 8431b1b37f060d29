// What the operators that run on the matrix kernel share.
#pragma once

#include <optional>

#include "kernels/color/matrix.h"
#include "op/shared_launches.h"

namespace headrace {

inline void check_matrix_type(DType dtype, const char* what) {
  if (kernels::suits_point_matrix(dtype)) return;
  fail(ErrorKind::kType, "{} must be uint8, int8, uint16, int16, int32, float16 or float32, got {}",
       what, dtype);
}

// The input and the `dtype` of an operator that changes the values of images and keeps their
// shape.
struct AdjustedImages {
  std::optional<DType> dtype;

  static void describe(Schema<AdjustedImages>& s) {
    describe_input(s);
    s.arg(&AdjustedImages::dtype, "dtype",
          "Type of the output, by default the input's. Values are not rescaled to its range.");
  }

  static void describe_input(SchemaBase& s) {
    s.input("input", "Images, videos or volumes.").layouts("HWC", "FHWC", "DHWC", "FDHWC");
  }

  // Declares the output, and calls `matrix_of(Frame)` for each frame.
  template <class MatrixOf>
  Slices<kernels::PointMatrix> plan(Sample& sample, MatrixOf matrix_of) const {
    const Tensor& input = sample.input(0);
    const Layout layout = sample.layout(0);
    const DType output = dtype.value_or(DType::kNone) == DType::kNone ? input.dtype : *dtype;
    check_matrix_type(input.dtype, "the input");
    check_matrix_type(output, "`dtype`");
    sample.set_output(0, input.shape, output, layout);
    return plan_frames(input.shape, layout, matrix_of);
  }
};

// Several operators may be one struct, each with a `describe` that declares some of its members.
// They then share all compiled code.
template <class Op>
Registered register_matrix_op(const char* name, void (*describe)(Schema<Op>&) = Op::describe) {
  const auto wrap = [](Op op, const Node& node) {
    return wrap_with_kernels<SharingOnGpu, Op, kernels::PointMatrix>(
        std::move(op), node, kernels::apply_matrix, HEADRACE_IF_CUDA(kernels::apply_matrix_batch));
  };
  return register_wrapped<Op>(name, {Backend::kCpu, Backend::kGpu}, wrap, describe);
}

}  // namespace headrace
