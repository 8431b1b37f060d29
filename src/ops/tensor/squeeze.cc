// Squeeze: removes axes of extent 1.
#include <algorithm>
#include <optional>

#include "op/op.h"
#include "ops/tensor/new_axis.h"

namespace headrace::arrays {
namespace {

struct Squeeze {
  PerSample<std::vector<int>> axes;
  std::optional<Layout> axis_names;

  static void describe(Schema<Squeeze>& s) {
    s.doc("Removes axes of extent 1, without copying the data.");
    s.backends({Backend::kCpu, Backend::kGpu});
    s.input("data", "Any tensors. One that stays empty may lose axes of any extent.");
    s.schema().shares_inputs = true;
    s.arg(&Squeeze::axes, "axes", "The axes to remove. Negative ones count from the end.");
    s.arg(&Squeeze::axis_names, "axis_names", "Their letters in the layout, in place of `axes`.");
    s.init(&Squeeze::init);
  }

  void init(const Node& /*node*/) const {
    if (axes.given() == axis_names.has_value()) {
      fail(ErrorKind::kValue, "give either `axes` or `axis_names`");
    }
  }

  void run(Sample& sample) const {
    const Tensor& input = sample.input(0);
    const std::vector<int> removed = axis_names ? axes_by_name(*axis_names, input.layout)
                                                : axes_by_number(axes(sample), input.rank());
    Tensor output = input;
    output.shape = {};
    std::string letters;
    for (int axis = 0; axis < input.rank(); axis++) {
      if (std::find(removed.begin(), removed.end(), axis) != removed.end()) continue;
      output.shape.push_back(input.shape[axis]);
      if (!input.layout.empty()) letters += input.layout[axis];
    }
    require(output.shape.volume() == input.shape.volume(),
            "only axes of extent 1 can be removed, but shape {} would become {}", input.shape,
            output.shape);
    output.layout = Layout(letters);
    output.is_text = false;
    sample.share_output(0, std::move(output));
  }
};

const auto registered = register_op<Squeeze>("Squeeze");

}  // namespace
}  // namespace headrace::arrays
