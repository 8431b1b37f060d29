// Transpose: reorders the axes.
#include <algorithm>
#include <optional>

#include "op/op.h"

namespace headrace {
namespace {

struct Transpose {
  std::optional<std::vector<int>> perm;
  bool transpose_layout = true;
  Layout output_layout;

  static void describe(Schema<Transpose>& s) {
    s.doc("Reorders the axes: axis `i` of the output is axis `perm[i]` of the input.");
    s.input("input", "Any tensors.");
    s.arg(&Transpose::perm, "perm", "The new order, such as [2, 0, 1]; by default the reverse.");
    s.arg(&Transpose::transpose_layout, "transpose_layout", true,
          "Whether the layout's letters move with their axes.");
    s.arg(&Transpose::output_layout, "output_layout", "",
          "Layout of the output, whatever `transpose_layout` says.");
    s.init(&Transpose::init);
  }

  void init(const Node& /*node*/) {
    if (perm && perm->empty()) perm.reset();
    if (!perm) return;
    for (int axis = 0; axis < std::ssize(*perm); axis++) {
      if (std::find(perm->begin(), perm->end(), axis) == perm->end()) {
        fail(ErrorKind::kValue, "`perm` must be a permutation of 0 to {}, but lacks {}",
             perm->size() - 1, axis);
      }
    }
  }

  static CopyTraits traits() { return {}; }

  kernels::CopyParams plan(Sample& sample) const {
    const Tensor& input = sample.input(0);
    if (perm && std::ssize(*perm) != input.rank()) {
      fail("`perm` has {} axes, but the input has shape {}", perm->size(), input.shape);
    }

    kernels::CopyParams params;
    Shape shape;
    std::string letters;
    for (int axis = 0; axis < input.rank(); axis++) {
      const int source = perm ? (*perm)[axis] : input.rank() - 1 - axis;
      params.axes[axis] = {source, 0, 1, 0, input.shape[source]};
      shape.push_back(input.shape[source]);
      if (!input.layout.empty()) letters += input.layout[transpose_layout ? source : axis];
    }
    sample.set_output(0, shape, input.dtype,
                      output_layout.empty() ? Layout(letters) : output_layout);
    return params;
  }
};

const auto registered = register_op<Transpose>("Transpose");

}  // namespace
}  // namespace headrace
