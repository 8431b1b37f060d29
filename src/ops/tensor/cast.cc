// Cast: changes the element type.
#include "op/op.h"

namespace headrace {
namespace {

struct Cast {
  DType dtype = DType::kNone;

  static void describe(Schema<Cast>& s) {
    s.doc("Changes the element type. Integers saturate, and halves round away from zero.");
    s.input("input", "Any tensors.");
    s.required(&Cast::dtype, "dtype", "Type of the output.");
    s.init(&Cast::init);
  }

  void init(const Node& /*node*/) const {
    if (dtype == DType::kNone) fail(ErrorKind::kValue, "`dtype` must be an element type");
  }

  static CopyTraits traits() { return {.converts = true}; }

  kernels::CopyParams plan(Sample& sample) const {
    const Tensor& input = sample.input(0);
    sample.set_output(0, input.shape, dtype, input.layout);
    return kernels::CopyParams::identity(input.shape);
  }
};

const auto registered = register_op<Cast>("Cast");

}  // namespace
}  // namespace headrace
