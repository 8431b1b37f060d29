// Cat and Stack: join tensors along an old axis or a new one.
#include "kernels/arrays/join.h"

#include <array>
#include <optional>
#include <string>

#include "op/op.h"
#include "ops/tensor/new_axis.h"

namespace headrace::arrays {
namespace {

constexpr int kMaxJoined = 999;

// The inputs' extents before `axis` must agree.
kernels::JoinParams plan_join(const Sample& sample, int axis) {
  kernels::JoinParams params{.rows = count_slices(sample.output(0), axis)};
  for (int i = 0; i < sample.num_inputs(); i++) {
    const Tensor& input = sample.input(i);
    require(input.dtype == sample.input(0).dtype,
            "the inputs must have one type, but input 0 is {} and input {} is {}",
            sample.input(0).dtype, i, input.dtype);
    const auto bytes = static_cast<int64_t>(input.bytes());
    if (bytes > 0) params.parts.push_back({input.as<const uint8_t>(), bytes / params.rows});
  }
  return params;
}

// The first input that has a layout, which any other must share; or else the first of all.
const Tensor& named_input(const Sample& sample) {
  const Tensor* named = &sample.input(0);
  for (int i = 1; i < sample.num_inputs(); i++) {
    const Tensor& input = sample.input(i);
    if (named->layout.empty() && !input.layout.empty()) named = &input;
    require(input.layout.empty() || input.layout == named->layout,
            "`axis_name` needs inputs of one layout, but they have \"{}\" and \"{}\"",
            named->layout, input.layout);
  }
  return *named;
}

struct Cat {
  int axis = 0;
  std::optional<std::string> axis_name;

  static void describe(Schema<Cat>& s) {
    s.doc("Joins tensors along one of their axes. Their other extents must agree.");
    s.input("input", "Tensors of one type and number of axes.");
    s.schema().max_inputs = kMaxJoined;
    s.arg(&Cat::axis, "axis", 0, "The axis that grows. Negative ones count from the end.");
    s.arg(&Cat::axis_name, "axis_name", "That axis's letter in the layout, in place of `axis`.");
    s.init(&Cat::init);
  }

  void init(const Node& node) const {
    check_axis_name(axis_name);
    if (axis_name && node.has_argument("axis")) {
      fail(ErrorKind::kValue, "give either `axis` or `axis_name`, not both");
    }
  }

  kernels::JoinParams plan(Sample& sample) const {
    const Tensor& first = axis_name ? named_input(sample) : sample.input(0);
    const int along = axis_name ? axis_by_name(axis_name->front(), first.layout, "axis_name")
                                : axis_by_number(axis, first.rank(), "axis");
    sample.set_output(0, joined_shape(sample, first.shape, along), first.dtype, first.layout);
    return plan_join(sample, along);
  }

  // An input that adds nothing, such as an empty list of boxes, may have any other extents.
  static Shape joined_shape(const Sample& sample, Shape shape, int along) {
    shape[along] = 0;
    for (int i = 0, model = 0; i < sample.num_inputs(); i++) {
      Shape next = sample.input(i).shape;
      require(next.rank() == shape.rank(), "input {} has {} axes, but another has {}", i,
              next.rank(), shape.rank());
      if (next[along] == 0) continue;
      if (shape[along] == 0) {
        model = i;
      } else {
        next[along] = shape[along] += next[along];
        require(next == shape,
                "input {} has shape {} and input {} has {}, but only axis {} may differ", model,
                sample.input(model).shape, i, sample.input(i).shape, along);
      }
      shape = next;
    }
    return shape;
  }
};

struct Stack {
  int axis = 0;
  std::optional<std::string> axis_name;

  static void describe(Schema<Stack>& s) {
    s.doc("Joins tensors of one shape along a new axis.");
    s.input("input", "Tensors of one type and shape.");
    s.schema().max_inputs = kMaxJoined;
    s.arg(&Stack::axis, "axis", 0,
          "Where the new axis is in the output. Negative ones count from its end.");
    s.arg(&Stack::axis_name, "axis_name",
          "A layout letter for the new axis. Without it the output has no layout.");
    s.init(&Stack::init);
  }

  void init(const Node& /*node*/) const { check_axis_name(axis_name); }

  kernels::JoinParams plan(Sample& sample) const {
    const Tensor& first = sample.input(0);
    for (int i = 1; i < sample.num_inputs(); i++) {
      require(sample.input(i).shape == first.shape,
              "the inputs must have one shape, but input 0 has {} and input {} has {}", first.shape,
              i, sample.input(i).shape);
    }
    const int along = axis_by_number(axis, first.rank() + 1, "axis");
    sample.set_output(0, with_axis(first.shape, along, sample.num_inputs()), first.dtype,
                      with_axis_name(axis_name ? named_input(sample) : first, along, axis_name));
    return plan_join(sample, along);
  }
};

const auto registered = std::array{
    register_op<Cat>("Cat", kernels::join_parts, HEADRACE_IF_CUDA(kernels::join_parts_batch)),
    register_op<Stack>("Stack", kernels::join_parts, HEADRACE_IF_CUDA(kernels::join_parts_batch))};

}  // namespace
}  // namespace headrace::arrays
