// random.normal and noise.gaussian: draws from a bell curve, alone or added to an input.
#include <cmath>

#include "ops/random/noisy_output.h"
#include "ops/random/random_output.h"

namespace headrace {
namespace {

using kernels::noise::NormalParams;

struct BellCurve {
  PerSample<float> mean, stddev;

  static void describe(Schema<BellCurve>& s) {
    s.arg(&BellCurve::mean, "mean", 0, "The middle of the distribution.");
    s.arg(&BellCurve::stddev, "stddev", 1, "Its standard deviation. The sign makes no difference.");
  }

  NormalParams params(const Sample& sample, bool adds_input) const {
    const float middle = mean(sample), spread = stddev(sample);
    require(std::isfinite(middle) && std::isfinite(spread),
            "`mean` and `stddev` must be finite, got {} and {}", middle, spread);
    return {sample.random().bits(), middle, std::abs(spread), adds_input};
  }
};

struct Normal {
  RandomOutput output;
  BellCurve curve;

  static void describe(Schema<Normal>& s) {
    s.doc("Draws from a normal distribution, as float32 unless `dtype` says otherwise.");
    s.alias("NormalDistribution");
    s.include(&Normal::output);
    s.include(&Normal::curve);
    s.init(&Normal::init);
  }

  void init(const Node& /*node*/) const {
    require(output.dtype != DType::kBool, "`dtype` cannot be bool; use random.coin_flip");
  }

  NormalParams plan(Sample& sample) const {
    output.declare(sample, DType::kFloat32);
    return curve.params(sample, false);
  }
};

struct GaussianNoise {
  BellCurve curve;

  static void describe(Schema<GaussianNoise>& s) {
    s.doc("Adds a normal draw to each element, then rounds and clamps to the input's type.");
    s.random();
    s.input("input", "Numbers of any shape.");
    s.include(&GaussianNoise::curve);
  }

  NormalParams plan(Sample& sample) const {
    declare_noisy_output(sample);
    return curve.params(sample, true);
  }
};

template <class Op>
Registered register_normal(const char* name) {
  return register_op<Op>(name, kernels::noise::normal,
                         HEADRACE_IF_CUDA(kernels::noise::normal_batch));
}

const auto registered_normal = register_normal<Normal>("random__Normal");
const auto registered_gaussian_noise = register_normal<GaussianNoise>("noise__Gaussian");

}  // namespace
}  // namespace headrace
