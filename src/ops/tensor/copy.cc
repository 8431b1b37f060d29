// Copy and CastLike: the same elements in new memory, in the input's type or in another's.
#include <array>

#include "op/op.h"

namespace headrace::arrays {
namespace {

struct Copy {
  static void describe(Schema<Copy>& s) {
    s.doc("Gives the same tensors in new memory.");
    s.input("input", "Any tensors.");
  }

  static CopyTraits traits() { return {}; }

  kernels::CopyParams plan(Sample& sample) const {
    sample.set_output_like(0, sample.input(0));
    return kernels::CopyParams::identity(sample.input(0).shape);
  }
};

struct CastLike {
  static void describe(Schema<CastLike>& s) {
    s.doc("Changes the element type to that of another tensor, by the rules of `cast`.");
    s.input("input", "Any tensors.");
    s.input("like", "Tensors of the wanted type, on either device.").on(InputDevice::kAny);
  }

  static CopyTraits traits() { return {.converts = true}; }

  kernels::CopyParams plan(Sample& sample) const {
    const Tensor& input = sample.input(0);
    sample.set_output(0, input.shape, sample.input(1).dtype, input.layout);
    return kernels::CopyParams::identity(input.shape);
  }
};

const auto registered = std::array{register_op<Copy>("Copy"), register_op<CastLike>("CastLike")};

}  // namespace
}  // namespace headrace::arrays
