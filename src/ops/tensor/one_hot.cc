// OneHot: turns class numbers into an axis with one element marked.
#include "kernels/arrays/one_hot.h"

#include <optional>
#include <string>

#include "op/op.h"
#include "ops/tensor/batch_jobs.h"
#include "ops/tensor/fill_values.h"
#include "ops/tensor/new_axis.h"

namespace headrace::arrays {
namespace {

struct OneHot {
  int num_classes = 0, axis = -1;
  std::optional<std::string> axis_name;
  DType dtype = DType::kFloat32;
  float on_value = 1, off_value = 0;
  bool has_axis = false;

  static void describe(Schema<OneHot>& s) {
    s.doc(
        "Adds an axis of classes, and marks the one that each element names. An element that "
        "names none marks nothing.");
    s.input("input", "Class numbers, of any shape.");
    s.arg(&OneHot::num_classes, "num_classes", 0, "The extent of the new axis.");
    s.arg(&OneHot::axis, "axis", -1,
          "Where the new axis is in the output; negative ones count from its end. If this is not "
          "given and every sample has one element, the new axis is the only one.");
    s.arg(&OneHot::axis_name, "axis_name",
          "A layout letter for the new axis. Without it the output has no layout.");
    s.arg(&OneHot::dtype, "dtype", DType::kFloat32, "Type of the output.");
    s.arg(&OneHot::on_value, "on_value", 1, "The value of the marked element.");
    s.arg(&OneHot::off_value, "off_value", 0, "The value of the others.");
    s.init(&OneHot::init);
  }

  void init(const Node& node) {
    if (num_classes < 0) fail(ErrorKind::kValue, "`num_classes` is negative: {}", num_classes);
    if (dtype == DType::kNone) fail(ErrorKind::kValue, "`dtype` must be an element type");
    check_axis_name(axis_name);
    has_axis = node.has_argument("axis");
  }

  void run(Batch& batch) const {
    bool as_scalars = !has_axis;
    for (int i = 0; i < batch.size(); i++) as_scalars &= batch[i].input(0).shape.volume() == 1;
    plan_and_run(
        batch, [&](Sample& sample) { return plan(sample, as_scalars); }, kernels::one_hot,
        HEADRACE_IF_CUDA(kernels::one_hot_batch));
  }

  kernels::OneHotParams plan(Sample& sample, bool as_scalar) const {
    const View input = as_scalar ? View() : View(sample.input(0));
    const int at = axis_by_number(axis, input.rank() + 1, "axis");
    const Shape shape = with_axis(input.shape, at, num_classes);
    sample.set_output(0, shape, dtype, with_axis_name(input, at, axis_name));
    return {num_classes, shape.strides()[at], fill_element(on_value, dtype),
            fill_element(off_value, dtype)};
  }
};

const auto registered = register_wrapped<OneHot>("OneHot", {Backend::kCpu, Backend::kGpu},
                                                 wrap_in<AsBatchOperator, OneHot>);

}  // namespace
}  // namespace headrace::arrays
