// Operators that only describe their work, so that the graph can merge neighbours into one pass.
#pragma once

#include <variant>

#include "codecs/image.h"
#include "codecs/video/clip.h"
#include "kernels/copy/copy.h"
#include "kernels/resample/resample.h"
#include "op/operator.h"

namespace headrace {

// Maps the first input to the only output.
using Step = std::variant<codecs::DecodeParams, codecs::video::Clip, kernels::ResampleParams,
                          kernels::CopyParams>;

// What holds for every copy that an operator will plan.
struct CopyTraits {
  bool pads = false;        // it may reach outside its input
  bool converts = false;    // it may change values or their type
  bool drops_axes = false;  // its output has fewer axes than its input
};

struct StepTraits : CopyTraits {
  enum Kind { kDecode, kResample, kCopy } kind = kCopy;
  bool decodes_video = false;
};

class FusableOperator : public Operator {
 public:
  virtual StepTraits traits() const = 0;

  // Declares the output, and says how to fill it.
  virtual Step plan(Sample& sample) const = 0;
};

}  // namespace headrace
