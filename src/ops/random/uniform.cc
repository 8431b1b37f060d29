// Uniform: numbers from a range, or from a list, that are all equally likely.
#include <cmath>

#include "core/warning.h"
#include "ops/random/random_output.h"

namespace headrace {
namespace {

using kernels::Distribution;
using Choices = std::shared_ptr<const std::vector<float>>;

Distribution over_range(const std::vector<float>& range) {
  require(range.size() == 2, "`range` must have 2 values, got {}", range.size());
  const float low = range[0], high = range[1];
  require(std::isfinite(low) && std::isfinite(high) && low <= high,
          "`range` must be two finite numbers, the smaller first, got [{}, {}]", low, high);
  return {.kind = Distribution::kUniform, .low = low, .high = high};
}

Choices as_choices(std::vector<float> values) {
  require(!values.empty(), "`values` is empty");
  return std::make_shared<const std::vector<float>>(std::move(values));
}

struct Uniform {
  RandomOutput output;
  PerSample<std::vector<float>> range, values;

  Choices constant_choices;

  static void describe(Schema<Uniform>& s) {
    s.doc("Draws evenly from a range or a list, as float32 unless `dtype` says otherwise.");
    s.alias("Uniform");
    s.include(&Uniform::output);
    s.arg(&Uniform::range, "range", {-1, 1},
          "Draws from [low, high). An integer `dtype` rounds the draws, so it reaches both ends, "
          "each half as often as the integers between them.");
    s.arg(&Uniform::values, "values", "Draws from this list instead of `range`.");
    s.init(&Uniform::init);
  }

  void init(const Node& /*node*/) {
    require(output.dtype != DType::kBool, "`dtype` cannot be bool; use random.coin_flip");
    // Not an error, since DALI runs such scripts.
    if (values.given() && range.given()) {
      warn("random.uniform was given both `values` and `range`, and draws from `values` alone");
    }
    if (const auto& list = values.constant()) constant_choices = as_choices(*list);
  }

  kernels::RandomParams plan(Sample& sample) const {
    output.declare(sample, DType::kFloat32);
    if (!values.given()) return {over_range(range(sample)), {}, sample.random()};
    return {{.kind = Distribution::kChoice},
            constant_choices ? constant_choices : as_choices(values(sample)),
            sample.random()};
  }
};

const auto registered = register_distribution<Uniform>("random__Uniform");

}  // namespace
}  // namespace headrace
