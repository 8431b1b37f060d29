// Flip: mirrors a sample along the axes that its layout calls W, H and D.
#include "op/op.h"

namespace headrace {
namespace {

struct Flip {
  PerSample<int> horizontal, vertical, depthwise;

  static void describe(Schema<Flip>& s) {
    s.doc("Mirrors images, videos or volumes.");
    s.input("input", "Images, videos or volumes.")
        .layouts("HWC", "CHW", "FHWC", "FCHW", "DHWC", "CDHW", "FDHWC", "FCDHW");
    s.types(like_input);
    s.arg(&Flip::horizontal, "horizontal", 1, "Nonzero swaps left and right.");
    s.arg(&Flip::vertical, "vertical", 0, "Nonzero swaps top and bottom.");
    s.arg(&Flip::depthwise, "depthwise", 0, "Nonzero swaps the front and back of a volume.");
  }

  static CopyTraits traits() { return {}; }

  kernels::CopyParams plan(Sample& sample) const {
    const Tensor& input = sample.input(0);
    const Layout layout = sample.layout(0);
    sample.set_output(0, input.shape, input.dtype, layout);

    auto params = kernels::CopyParams::identity(input.shape);
    const auto reverse = [&](char letter) {
      const int axis = layout.find(letter);
      if (axis >= 0) params.axes[axis].reverse(input.shape[axis]);
    };
    if (horizontal(sample) != 0) reverse('W');
    if (vertical(sample) != 0) reverse('H');
    if (depthwise(sample) != 0) reverse('D');
    return params;
  }
};

const auto registered = register_op<Flip>("Flip");

}  // namespace
}  // namespace headrace
