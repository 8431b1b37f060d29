// PerFrame: known by name, so that a saved pipeline that has it is told what is missing.
#include "op/op.h"

namespace headrace {
namespace {

struct PerFrame {
  bool replace = false;

  static void describe(Schema<PerFrame>& s) {
    s.doc("Not built: marks an argument as having one value for each frame.");
    s.backends({Backend::kCpu, Backend::kGpu});
    s.input("data", "The values.");
    s.schema().is_hidden = true;
    s.arg(&PerFrame::replace, "replace", false, "Whether the first axis may have another name.");
  }
};

std::unique_ptr<Operator> refuse(PerFrame /*op*/, const Node& /*node*/) {
  fail("Headrace does not have arguments that vary by frame (fn.per_frame) yet");
}

const auto registered = register_wrapped<PerFrame>("PerFrame", {}, refuse);

}  // namespace
}  // namespace headrace
