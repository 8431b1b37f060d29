// Pad: lengthens samples at the end of their axes, by default to the largest in the batch.
#include <algorithm>
#include <cstring>

#include "core/convert.h"
#include "op/op.h"
#include "ops/tensor/batch_jobs.h"
#include "ops/tensor/fill_values.h"
#include "ops/tensor/new_axis.h"

namespace headrace::arrays {
namespace {

struct Pad {
  PerSample<std::vector<int>> axes, shape, align;
  Layout axis_names;
  PerSample<float> fill_value;

  static void describe(Schema<Pad>& s) {
    s.doc("Pads samples at the end of their axes, by default to the largest in the batch.");
    s.input("input", "Any tensors.");
    s.arg(&Pad::axes, "axes", "The axes to pad; by default all. Negative ones count from the end.");
    s.arg(&Pad::axis_names, "axis_names", "", "Their letters in the layout, in place of `axes`.");
    s.arg(&Pad::shape, "shape",
          "The least extent of each of those axes, or one for all; -1 stands for the largest in "
          "the batch. A longer sample is not cut.");
    s.arg(&Pad::align, "align",
          "Rounds each of those extents up to a multiple of its value, or of one for all.");
    s.arg(&Pad::fill_value, "fill_value", 0, "The value of the padding.");
    s.init(&Pad::init);
  }

  void init(const Node& /*node*/) const {
    const bool has_axes = axes.given() && !(axes.constant() && axes.constant()->empty());
    if (has_axes && !axis_names.empty()) {
      fail(ErrorKind::kValue, "give either `axes` or `axis_names`, not both");
    }
  }

  // A sample that needs no other is padded in one pass with the operators before it.
  bool needs_batch() const {
    const auto& extents = shape.constant();
    return !extents || extents->empty() || std::ranges::min(*extents) <= 0;
  }
  static CopyTraits traits() { return {.pads = true}; }

  void run(Batch& batch) const {
    Shape largest = Shape::filled(kMaxRank, 0);
    for (int i = 0; i < batch.size(); i++) {
      const Shape& extents = batch[i].input(0).shape;
      for (int axis = 0; axis < extents.rank(); axis++) {
        largest[axis] = std::max(largest[axis], extents[axis]);
      }
    }
    plan_and_run(
        batch, [&](Sample& sample) { return plan(sample, largest); }, kernels::copy,
        kernels::copy_batch);
  }

  kernels::CopyParams plan(Sample& sample, const Shape& largest = {}) const {
    const Tensor& input = sample.input(0);
    const std::vector<int> padded = padded_axes(sample);
    const std::vector<int> least = for_each_axis(shape, sample, "shape", padded.size(), -1);
    const std::vector<int> steps = for_each_axis(align, sample, "align", padded.size(), 1);
    Shape extents = input.shape;
    for (size_t i = 0; i < padded.size(); i++) {
      require(steps[i] > 0, "`align` has {}, and must be positive", steps[i]);
      int64_t& extent = extents[padded[i]];
      extent = std::max<int64_t>(extent, least[i] > 0 ? least[i] : largest[padded[i]]);
      extent = (extent + steps[i] - 1) / steps[i] * steps[i];
    }
    sample.set_output(0, extents, input.dtype, input.layout);

    auto params = kernels::CopyParams::identity(input.shape);
    const uint64_t bits = fill_element(fill_value(sample), input.dtype);
    visit_dtype(input.dtype, [&]<class T>(T element) {
      std::memcpy(&element, &bits, sizeof element);
      params.fill = {convert<float>(element)};
    });
    return params;
  }

  std::vector<int> padded_axes(const Sample& sample) const {
    const Tensor& input = sample.input(0);
    std::vector<int> chosen = axes_by_name(axis_names, input.layout);
    if (chosen.empty() && axes.given()) chosen = axes_by_number(axes(sample), input.rank());
    if (chosen.empty()) chosen = all_axes(input.rank());
    return chosen;
  }

  static std::vector<int> for_each_axis(const PerSample<std::vector<int>>& argument,
                                        const Sample& sample, const char* name, size_t count,
                                        int fallback) {
    std::vector<int> values = argument.given() ? argument(sample) : std::vector<int>();
    if (values.size() <= 1) values.assign(count, values.empty() ? fallback : int{values[0]});
    require(values.size() == count, "`{}` has {} values for {} axes", name, values.size(), count);
    return values;
  }
};

const auto registered =
    register_wrapped<Pad>("Pad", {Backend::kCpu, Backend::kGpu}, [](Pad op, const Node& node) {
      return op.needs_batch() ? wrap_in<AsBatchOperator>(std::move(op), node)
                              : wrap_in<AsFusable>(std::move(op), node);
    });

}  // namespace
}  // namespace headrace::arrays
