// reductions.*: sums, means, extremes and spreads along any axes.
#include <algorithm>
#include <array>
#include <string>

#include "kernels/reduce/reduce.h"
#include "op/op.h"
#include "ops/reductions/reduced_axes.h"

namespace headrace {
namespace {

using kernels::Ending;
using kernels::Fold;

struct Statistic {
  const char *name, *doc;
  Fold fold;
  Ending::Kind ending;
  bool takes_mean = false;

  bool is_extreme() const { return fold == Fold::kMin || fold == Fold::kMax; }
};

constexpr std::array kStatistics{
    Statistic{"reductions__Sum", "Adds up the elements along some axes.", Fold::kSum,
              Ending::kTotal},
    Statistic{"reductions__Mean", "Averages the elements along some axes.", Fold::kSum,
              Ending::kMean},
    Statistic{"reductions__Min", "Finds the smallest element along some axes, passing over NaN.",
              Fold::kMin, Ending::kTotal},
    Statistic{"reductions__Max", "Finds the largest element along some axes, passing over NaN.",
              Fold::kMax, Ending::kTotal},
    Statistic{"reductions__MeanSquare", "Averages the squares of the elements along some axes.",
              Fold::kSquares, Ending::kMean},
    Statistic{"reductions__RMS", "Takes the root of the mean square along some axes.",
              Fold::kSquares, Ending::kRoot},
    Statistic{"reductions__Variance", "Measures the variance about a given mean along some axes.",
              Fold::kSquares, Ending::kMean, true},
    Statistic{"reductions__StdDev",
              "Measures the standard deviation about a given mean along some axes.", Fold::kSquares,
              Ending::kRoot, true},
};

const Statistic& statistic_named(std::string_view name) {
  return *std::ranges::find(kStatistics, name, &Statistic::name);
}

struct Reduction {
  ReducedAxes axes;
  bool keep_dims = false;
  std::optional<DType> dtype;
  int ddof = 0;
  Statistic statistic{};

  static void describe(Schema<Reduction>& s) {
    const Statistic& statistic = statistic_named(s.schema().name);
    s.doc(statistic.doc);
    s.input("input", "Any data.");
    s.include(&Reduction::axes);
    s.arg(&Reduction::keep_dims, "keep_dims", false, "Leaves the reduced axes in, with extent 1.");
    if (statistic.takes_mean) {
      s.input("mean", "In float32: one value, or one for each result.");
      s.arg(&Reduction::ddof, "ddof", 0, "The divisor is the number of terms less this.");
    } else if (!statistic.is_extreme()) {
      s.arg(&Reduction::dtype, "dtype",
            statistic.ending == Ending::kTotal
                ? "The type of the result, in which a sum of integers wraps. By default integers "
                  "widen to 64 bits, and float16 to float32."
                : "The type of the result. By default float32, or float64 for such an input.");
    }
    s.init(&Reduction::init);
  }

  void init(const Node& node) { statistic = statistic_named(node.schema->name); }

  DType result_type(DType in) const {
    if (dtype) return *dtype;
    if (statistic.is_extreme() || in == DType::kFloat64) return in;
    if (statistic.ending != Ending::kTotal || is_floating(in)) return DType::kFloat32;
    return in <= DType::kUint64 ? DType::kUint64 : DType::kInt64;
  }

  static Shape without_ones(const Shape& shape) {
    Shape rest;
    for (const int64_t extent : shape) {
      if (extent != 1) rest.push_back(extent);
    }
    return rest;
  }

  kernels::ReduceParams plan(Sample& sample) const {
    const Tensor& input = sample.input(0);
    const uint32_t mask = axes.mask(input);
    Shape shape;
    std::string layout;
    for (int axis = 0; axis < input.rank(); axis++) {
      const bool is_reduced = (mask >> axis & 1) != 0;
      if (is_reduced && !keep_dims) continue;
      shape.push_back(is_reduced ? 1 : input.shape[axis]);
      if (!input.layout.empty()) layout += input.layout[axis];
    }
    const DType type = result_type(input.dtype);
    sample.set_output(0, shape, type, Layout(layout));

    kernels::ReduceParams params{statistic.fold, mask, {statistic.ending}};
    params.ending.divisor = std::max<int64_t>(count_terms(input.shape, mask) - ddof, 0);
    if (statistic.fold == Fold::kSum && statistic.ending == Ending::kTotal &&
        !is_floating(input.dtype) && is_integer(type)) {
      params.ending.kind = Ending::kWrapped;
    }
    if (statistic.takes_mean) {
      const Tensor& mean = sample.input(1);
      require(mean.dtype == DType::kFloat32, "input `mean` must be float32, and is {}", mean.dtype);
      params.centres = mean.as<const float>();
      params.centre_step = mean.shape.volume() == 1 ? 0 : 1;
      require(params.centre_step == 0 || without_ones(mean.shape) == without_ones(shape),
              "input `mean` has shape {}, and must be one value or have the result's shape, {}",
              mean.shape, shape);
    }
    return params;
  }
};

const auto registered = [] {
  for (const Statistic& statistic : kStatistics) {
    register_op<Reduction>(statistic.name, kernels::reduce,
                           HEADRACE_IF_CUDA(kernels::reduce_batch));
  }
  return Registered{};
}();

}  // namespace
}  // namespace headrace
