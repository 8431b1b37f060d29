// PerFrame: names a parameter's first axis F, so that operators take one value for each frame.
#include <string>

#include "op/op.h"

namespace headrace {
namespace {

struct MarkFrames {
  bool replace = false;

  static void describe(Schema<MarkFrames>& s) {
    s.doc(
        "Marks a node as having one value for each frame, along its first axis. Pass the result as "
        "an argument of an operator whose input is a sequence.");
    s.backends({Backend::kCpu, Backend::kGpu});
    s.input("data", "The values.");
    s.schema().shares_inputs = true;
    s.arg(&MarkFrames::replace, "replace", false,
          "Whether the first axis may already have another name than F.");
  }

  void run(Sample& sample) const {
    Tensor values = sample.input(0);
    require(values.rank() > 0, "a scalar has no axis for the frames");
    require(replace || values.layout.empty() || is_sequence(values.layout),
            "the input has layout {}; pass `replace=True` to name its first axis F", values.layout);
    std::string letters(values.layout.str());
    letters.resize(values.rank(), '*');
    letters[0] = 'F';
    values.layout = std::string_view(letters);
    values.is_text = false;
    sample.share_output(0, std::move(values));
  }
};

const auto registered = register_op<MarkFrames>("PerFrame");

}  // namespace
}  // namespace headrace
