// ExpandDims: inserts axes of extent 1.
#include <algorithm>
#include <array>

#include "op/op.h"
#include "ops/tensor/axes.h"

namespace headrace {
namespace {

struct ExpandDims {
  PerSample<std::vector<int>> axes;
  Layout names;

  static void describe(Schema<ExpandDims>& s) {
    s.doc("Inserts axes of extent 1, without copying the data.");
    s.backends({Backend::kCpu, Backend::kGpu});
    s.input("data", "Any tensors.");
    s.schema().shares_inputs = true;
    s.required(&ExpandDims::axes, "axes",
               "Where the new axes are in the output. Negative ones count from its end.");
    s.arg(&ExpandDims::names, "new_axis_names", "",
          "A layout letter for each new axis. Without them the output has no layout.");
  }

  void run(Sample& sample) const {
    const Tensor& input = sample.input(0);
    const std::vector<int> added = axes(sample);
    const bool is_named = !names.empty() || (added.empty() && !input.layout.empty());
    if (is_named) {
      require(names.size() == std::ssize(added), "`new_axis_names` has {} letters for {} axes",
              names.size(), added.size());
      require(input.layout.size() == input.rank(), "`new_axis_names` needs an input with a layout");
    }

    Tensor output = input;
    output.shape = Shape::filled(input.rank() + static_cast<int>(added.size()), 1);
    const int rank = output.rank();
    std::array<bool, kMaxRank> is_new{};
    std::string letters(rank, ' ');
    for (int i = 0; const int axis : axes_by_number(added, rank)) {
      is_new[axis] = true;
      letters[axis] = names[i++];
    }
    for (int axis = 0, old = 0; axis < rank; axis++) {
      if (is_new[axis]) continue;
      letters[axis] = input.layout[old];
      output.shape[axis] = input.shape[old++];
    }
    output.layout = is_named ? Layout(letters) : Layout();
    output.is_text = false;
    sample.share_output(0, std::move(output));
  }
};

const auto registered = register_op<ExpandDims>("ExpandDims");

}  // namespace
}  // namespace headrace
