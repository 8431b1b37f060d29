// Normalize: brings data to a chosen mean and standard deviation.
#include <cmath>

#include "kernels/copy/copy.h"
#include "op/op.h"
#include "ops/reductions/normalization.h"
#include "ops/reductions/reduced_axes.h"

namespace headrace {
namespace {

// The extent of a statistic that lies along the input's `axis`, when their last axes are aligned.
int64_t extent_along(const View& statistic, int axis, int rank) {
  const int own = axis - (rank - statistic.rank());
  return own < 0 ? 1 : statistic.shape[own];
}

// An argument's values, repeated to fill `shape`.
std::vector<float> broadcast_statistic(const PerSample<float>& argument, const Sample& sample,
                                       const Shape& shape) {
  const Tensor* tensor = argument.tensor(sample);
  if (tensor == nullptr || tensor->shape.volume() == 1) {
    return std::vector<float>(shape.volume(), argument(sample));
  }
  View in{tensor->data, shape, tensor->dtype};
  auto params = kernels::CopyParams::identity(shape);
  bool fits = tensor->rank() <= shape.rank();
  for (int axis = 0; fits && axis < shape.rank(); axis++) {
    in.shape[axis] = extent_along(*tensor, axis, shape.rank());
    fits = in.shape[axis] == shape[axis] || in.shape[axis] == 1;
    if (in.shape[axis] != shape[axis]) params.axes[axis].step = 0;
  }
  require(fits, "`{}` has shape {}, which does not broadcast to the shape of the statistics, {}",
          argument.name(), tensor->shape, shape);
  std::vector<float> values(shape.volume());
  kernels::copy({in, {values.data(), shape, DType::kFloat32}, params});
  return values;
}

struct Normalize : Normalization {
  ReducedAxes axes;
  PerSample<float> mean, stddev;
  DType dtype = DType::kFloat32;

  static void describe(Schema<Normalize>& s) {
    s.doc(
        "Computes `scale * (input - mean) / stddev + shift`. A statistic that is not given is "
        "measured along the chosen axes. Where the deviation is 0 the result is `shift`.");
    s.input("input", "Any data.");
    s.include(&Normalize::axes);
    s.arg(&Normalize::mean, "mean",
          "A number, or an array that broadcasts to the input. Unless axes are chosen, they are "
          "those along which the given arrays are constant.");
    s.arg(&Normalize::stddev, "stddev", "A number or an array, like `mean`.");
    s.arg<bool>(&Normalize::pools, "batch", false,
                "Measures over the whole batch, whose samples must agree on the other axes.");
    s.arg<int>(&Normalize::ddof, "ddof", 0,
               "A measured variance is divided by the number of terms less this.");
    s.arg<float>(&Normalize::epsilon, "epsilon", 0, "Is added to the variance.");
    s.arg<float>(&Normalize::scale, "scale", 1, "The standard deviation of the result.");
    s.arg<float>(&Normalize::shift, "shift", 0, "The mean of the result.");
    s.arg(&Normalize::dtype, "dtype", DType::kFloat32,
          "The type of the result. Integers are rounded and saturate.");
    s.init(&Normalize::init);
  }

  void init(const Node& /*node*/) const {
    if (!(epsilon >= 0)) fail(ErrorKind::kValue, "`epsilon` must be 0 or more, and is {}", epsilon);
    if (ddof < 0) fail(ErrorKind::kValue, "`ddof` must be 0 or more, and is {}", ddof);
  }

  uint32_t mask(const Sample& sample) const {
    const Tensor& input = sample.input(0);
    uint32_t bits = axes.mask(input);
    if (axes.given()) return bits;
    for (const Tensor* statistic : {mean.tensor(sample), stddev.tensor(sample)}) {
      for (int axis = 0; statistic != nullptr && axis < input.rank(); axis++) {
        if (extent_along(*statistic, axis, input.rank()) != 1) bits &= ~(1u << axis);
      }
    }
    return bits;
  }

  NormalizedSample prepare(Sample& sample) const {
    const Tensor& input = sample.input(0);
    NormalizedSample result{input, {}, mask(sample)};
    const Shape shape = reduced_shape(input.shape, result.axes);
    if (mean.given()) result.means = broadcast_statistic(mean, sample, shape);
    if (stddev.given()) {
      for (float& value : result.factors.emplace(broadcast_statistic(stddev, sample, shape))) {
        const double deviation = epsilon > 0 ? std::sqrt(double{value} * value + epsilon) : value;
        value = deviation == 0 ? 0 : scale / deviation;
      }
    }
    sample.set_output(0, input.shape, dtype, input.layout);
    return result;
  }

  void run(Sample& sample) const {
    NormalizedSample prepared = prepare(sample);
    prepared.out = sample.allocate_output(0);
    Normalization::run({&prepared, 1}, sample.workspace(), false);
  }

  void run(Batch& batch) const {
    std::vector<NormalizedSample> samples;
    batch.for_each([&](Sample& sample) {
      NormalizedSample next = prepare(sample);
      if (!samples.empty()) check_alike(samples[0], next);
      samples.push_back(std::move(next));
    });
    if (samples.empty()) return;
    batch.allocate_output(0);
    for (int i = 0; i < batch.size(); i++) samples[i].out = batch[i].output(0);
    Normalization::run(samples, batch.workspace(), batch.node().backend() == Backend::kGpu);
  }

  void check_alike(const NormalizedSample& first, const NormalizedSample& other) const {
    require(first.in.dtype == other.in.dtype, "the batch mixes {} and {}", first.in.dtype,
            other.in.dtype);
    require(
        !pools || (mean.given() && stddev.given()) ||
            reduced_shape(first.in.shape, first.axes) == reduced_shape(other.in.shape, other.axes),
        "with `batch=True` samples may differ only along the reduced axes, but the batch has "
        "shapes {} and {}",
        first.in.shape, other.in.shape);
  }
};

const auto registered = register_wrapped<Normalize>(
    "Normalize", {Backend::kCpu, Backend::kGpu}, [](Normalize op, const Node& node) {
      return node.backend() == Backend::kCpu && !op.pools
                 ? wrap_in<AsSampleOperator>(std::move(op), node)
                 : wrap_in<AsBatchOperator>(std::move(op), node);
    });

}  // namespace
}  // namespace headrace
