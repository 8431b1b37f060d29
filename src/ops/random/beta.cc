// random.beta: numbers in [0, 1], as mixup and cutmix draw them.
#include <cmath>

#include "kernels/random/draws.h"
#include "ops/random/random_output.h"

namespace headrace {
namespace {

// Standard normal and uniform numbers, which leave none of a stream's bits unused.
class PlainDraws {
 public:
  explicit PlainDraws(Random random) : random_(random) {}

  float normal() {
    has_normal_ = !has_normal_;
    if (!has_normal_) return spare_normal_;
    const uint64_t bits = random_.bits();
    float first = 0;
    kernels::noise::normal_pair(static_cast<uint32_t>(bits), bits >> 32, first, spare_normal_);
    return first;
  }

  // In (0, 1).
  double unit() {
    has_word_ = !has_word_;
    words_ = has_word_ ? random_.bits() : words_ >> 32;
    return (static_cast<uint32_t>(words_) + 0.5) * 0x1p-32;
  }

 private:
  Random random_;
  uint64_t words_ = 0;
  float spare_normal_ = 0;
  bool has_normal_ = false, has_word_ = false;
};

// Marsaglia and Tsang's method (2000). A shape below 1 draws for one more, and is scaled down.
class GammaDraws {
 public:
  explicit GammaDraws(double shape)
      : shape_(shape), d_((shape < 1 ? shape + 1 : shape) - 1. / 3), c_(1 / std::sqrt(9 * d_)) {}

  // A draw is `value * exp(exponent)`, since for small shapes the product would underflow.
  struct Draw {
    double value, exponent;
  };

  Draw operator()(PlainDraws& draws) const {
    const double value = unscaled(draws);
    return {value, shape_ < 1 ? std::log(draws.unit()) / shape_ : 0};
  }

 private:
  double unscaled(PlainDraws& draws) const {
    while (true) {
      const double normal = draws.normal(), square = normal * normal;
      const double root = 1 + c_ * normal, v = root * root * root;
      if (v <= 0) continue;
      const double u = draws.unit();
      if (u < 1 - 0.0331 * square * square) return d_ * v;
      if (std::log(u) < square / 2 + d_ * (1 - v + std::log(v))) return d_ * v;
    }
  }

  double shape_, d_, c_;
};

struct Beta {
  RandomOutput output;
  PerSample<float> alpha, beta;

  static void describe(Schema<Beta>& s) {
    s.doc("Draws from a beta distribution, as float32 unless `dtype` names another float type.");
    s.include(&Beta::output);
    s.arg(&Beta::alpha, "alpha", 1, "Positive. Larger values pull the draws towards 1.");
    s.arg(&Beta::beta, "beta", 1, "Positive. Larger values pull the draws towards 0.");
    s.init(&Beta::init);
  }

  void init(const Node& /*node*/) const {
    const DType dtype = output.dtype.value_or(DType::kFloat32);
    require(is_floating(dtype), "`dtype` must be a floating-point type, got {}", dtype);
  }

  void run(Sample& sample) const {
    const float a = alpha(sample), b = beta(sample);
    require(a > 0 && b > 0 && std::isfinite(a) && std::isfinite(b),
            "`alpha` and `beta` must be positive and finite, got {} and {}", a, b);
    output.declare(sample, DType::kFloat32);
    const View& out = sample.allocate_output(0);

    const GammaDraws first(a), second(b);
    PlainDraws draws(sample.random());
    for (int64_t i = 0, count = out.shape.volume(); i < count; i++) {
      const auto x = first(draws), y = second(draws);
      const double draw = x.value / (x.value + y.value * std::exp(y.exponent - x.exponent));
      visit_dtype(out.dtype, [&]<class T>(T) { out.as<T>()[i] = convert<T>(draw); });
    }
  }
};

const auto registered = register_op<Beta>("random__Beta");

}  // namespace
}  // namespace headrace
