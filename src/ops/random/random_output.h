// What all distributions share: the seed, and the shape and type of the output.
#pragma once

#include <optional>
#include <vector>

#include "kernels/random/random.h"
#include "op/op.h"

namespace headrace {

struct RandomOutput {
  PerSample<std::vector<int64_t>> shape;
  std::optional<DType> dtype;

  static void describe(Schema<RandomOutput>& s) {
    s.random();
    s.input("shape_like", "Gives the output its shape; its data is not read.")
        .on(InputDevice::kAny)
        .optional();
    s.arg(&RandomOutput::shape, "shape", "The output's shape. By default it is a scalar.");
    s.arg(&RandomOutput::dtype, "dtype",
          "The output's type. Values are rounded and clamped to it.");
    s.init(&RandomOutput::init);
  }

  void init(const Node& node) {
    require(node.inputs.empty() || !shape.given(),
            "`shape` cannot be given together with an input to take the shape from");
    if (dtype == DType::kNone) dtype.reset();
  }

  void declare(Sample& sample, DType default_dtype) const {
    const Shape extents = sample.num_inputs() > 0 ? sample.input(0).shape
                          : shape.given()         ? Shape(shape(sample))
                                                  : Shape();
    sample.set_output(0, extents, dtype.value_or(default_dtype));
  }
};

// For an operator whose `plan` gives kernels::RandomParams.
template <class Op>
Registered register_distribution(const char* name) {
  return register_op<Op>(name, kernels::fill_random, HEADRACE_IF_CUDA(kernels::fill_random_batch));
}

}  // namespace headrace
