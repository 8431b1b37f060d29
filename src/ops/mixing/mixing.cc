#include "ops/mixing/mixing.h"

#include <cmath>
#include <cstring>
#include <numbers>

#include "kernels/arrays/collage.h"
#include "kernels/copy/copy.h"
#include "op/per_sample.h"
#include "ops/tensor/batch_jobs.h"

namespace headrace::arrays {
namespace {

// The logarithm of a gamma variate, by Marsaglia and Tsang's method for `shape + 1`. For a small
// shape the variate itself would underflow.
double draw_log_gamma(Random& random, double shape) {
  const auto log_uniform = [&] { return std::log(1 - random.unit_double()); };
  const double d = shape + 2.0 / 3;
  while (true) {
    const double radius = std::sqrt(-2 * log_uniform());
    const double normal = radius * std::cos(2 * std::numbers::pi * random.unit_double());
    const double root = 1 + normal / std::sqrt(9 * d), cube = root * root * root;
    if (root > 0 && log_uniform() <= normal * normal / 2 + d * (1 - cube + std::log(cube))) {
      return std::log(d * cube) + log_uniform() / shape;
    }
  }
}

std::string name_in_batch(const Sample& sample) {
  const auto& source = sample.input(0).source_info;
  return source && !source->empty() ? *source : fmt::format("sample {}", sample.index());
}

}  // namespace

void Mixing::describe(Schema<Mixing>& s) {
  s.backends({Backend::kCpu, Backend::kGpu});
  s.input("labels", "For each sample its class number, or a vector with a weight for each class.")
      .on(InputDevice::kHost);
  s.outputs(2);
  s.random();
  s.arg(&Mixing::alpha_, "alpha", 1,
        "Each sample draws its own share from Beta(alpha, alpha). Small values mix little.");
  s.arg(&Mixing::num_classes_, "num_classes", "Needed where the labels are class numbers.");
  s.arg(&Mixing::probability_, "probability", 1, "The chance that a sample is mixed at all.");
  s.init(&Mixing::init);
}

void Mixing::init(const Node& /*node*/) const {
  if (num_classes_ && *num_classes_ <= 0) {
    fail(ErrorKind::kValue, "`num_classes` is {}, and must be positive", *num_classes_);
  }
}

std::vector<Mixing::Pair> Mixing::pair_up(Batch& batch) const {
  std::vector<Pair> pairs;
  batch.for_each([&](Sample& sample) {
    Pair pair = draw(sample);
    pair.label = read_label(sample.input(1));
    const Tensor& image = sample.input(0);
    sample.set_output(0, image.shape, image.dtype, image.layout);
    sample.set_output(1, {std::ssize(pair.label)}, DType::kFloat32);
    pairs.push_back(std::move(pair));
  });
  for (int i = 0; i < batch.size(); i++) {
    const Sample sample = batch[i], first = batch[0];
    const View &image = sample.input(0), &model = first.input(0);
    if (image.shape != model.shape || image.dtype != model.dtype) {
      fail("the images of a batch must have one shape and type, but {} is {} {} and {} is {} {}",
           name_in_batch(first), model.shape, model.dtype, name_in_batch(sample), image.shape,
           image.dtype);
    }
    require(pairs[i].label.size() == pairs[0].label.size(),
            "the labels of a batch must have one length, but have {} and {}", pairs[0].label.size(),
            pairs[i].label.size());
    pairs[i].partner = (i == 0 ? batch.size() : i) - 1;
    if (batch.size() == 1) pairs[i].share = 1;
  }
  return pairs;
}

Mixing::Pair Mixing::draw(const Sample& sample) const {
  const float alpha = alpha_(sample), probability = probability_(sample);
  require(alpha > 0 && std::isfinite(alpha), "`alpha` is {:g}, and must be positive and finite",
          alpha);
  require(probability >= 0 && probability <= 1, "`probability` is {:g}, and must be from 0 to 1",
          probability);
  Pair pair{.random = sample.random()};
  if (pair.random.unit_float() < probability) {
    const double own = draw_log_gamma(pair.random, alpha);
    pair.share = static_cast<float>(1 / (1 + std::exp(draw_log_gamma(pair.random, alpha) - own)));
  }
  return pair;
}

std::vector<float> Mixing::read_label(const View& label) const {
  if (is_integer(label.dtype) && label.shape.volume() == 1) {
    require(num_classes_.has_value(), "`num_classes` is needed where the labels are class numbers");
    const int classes = num_classes_.value_or(0);
    const auto number = read_as<int64_t>(label, "labels");
    require(number >= 0 && number < classes, "the label is {}, but `num_classes` is {}", number,
            classes);
    std::vector<float> weights(classes);
    weights[number] = 1;
    return weights;
  }
  require(label.rank() == 1, "a label must be an integer or a vector, but is {} of shape {}",
          label.dtype, label.shape);
  require(!num_classes_ || label.shape[0] == *num_classes_,
          "the label has {} weights, but `num_classes` is {}", label.shape[0],
          num_classes_.value_or(0));
  std::vector<float> weights(label.shape[0]);
  kernels::copy({label,
                 {weights.data(), label.shape, DType::kFloat32},
                 kernels::CopyParams::identity(label.shape)});
  return weights;
}

void Mixing::write_labels(Batch& batch, std::span<const Pair> pairs) {
  std::vector<kernels::Collage> plans(pairs.size());
  for (size_t i = 0; i < pairs.size(); i++) {
    const float share = pairs[i].share;
    const std::span<const float> own = pairs[i].label, other = pairs[pairs[i].partner].label;
    plans[i].background = {std::vector<uint8_t>(own.size_bytes()), {std::ssize(own)}};
    uint8_t* mixed = plans[i].background.bytes.data();
    for (size_t k = 0; k < own.size(); k++) {
      const float weight = own[k] * share + other[k] * (1 - share);
      std::memcpy(mixed + k * sizeof weight, &weight, sizeof weight);
    }
  }
  run_plans(batch, 1, std::move(plans), kernels::assemble, kernels::assemble_batch);
}

}  // namespace headrace::arrays
