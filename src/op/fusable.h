// Operators that only describe their work, so that the graph can merge neighbours into one pass.
#pragma once

#include <variant>

#include "codecs/image.h"
#include "kernels/copy/copy.h"
#include "kernels/resample/resample.h"
#include "op/operator.h"

namespace headrace {

// Maps the first input to the only output.
using Step = std::variant<codecs::DecodeParams, kernels::ResampleParams, kernels::CopyParams>;

// What holds for every step that an operator will plan.
struct StepTraits {
  enum Kind { kDecode, kResample, kCopy } kind = kCopy;
  bool pads = false;        // a copy that may reach outside its input
  bool converts = false;    // a copy that may change values or their type
  bool drops_axes = false;  // a copy whose output has fewer axes than its input
};

class FusableOperator : public Operator {
 public:
  virtual StepTraits traits() const = 0;

  // Declares the output, and says how to fill it.
  virtual Step plan(Sample& sample) const = 0;
};

}  // namespace headrace
