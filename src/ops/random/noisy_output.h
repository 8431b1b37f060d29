// What the noise operators share: an output like their input.
#pragma once

#include "kernels/random/noise.h"
#include "op/op.h"

namespace headrace {

inline void declare_noisy_output(Sample& sample) {
  const Tensor& input = sample.input(0);
  require(input.dtype != DType::kBool, "the input must be numbers, not bool");
  sample.set_output(0, input.shape, input.dtype, input.layout);
}

}  // namespace headrace
