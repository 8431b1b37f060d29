// CoinFlip: ones with a given probability, else zeros.
#include <cmath>

#include "ops/random/random_output.h"

namespace headrace {
namespace {

struct CoinFlip {
  RandomOutput output;
  PerSample<float> probability;

  static void describe(Schema<CoinFlip>& s) {
    s.doc("Draws ones and zeros, as int32 unless `dtype` says otherwise.");
    s.alias("CoinFlip");
    s.include(&CoinFlip::output);
    s.arg(&CoinFlip::probability, "probability", 0.5f, "The chance of a one, clamped to [0, 1].");
  }

  kernels::RandomParams plan(Sample& sample) const {
    output.declare(sample, DType::kInt32);
    const float chance = probability(sample);
    require(!std::isnan(chance), "`probability` is not a number");
    return {
        {.kind = kernels::Distribution::kBernoulli, .probability = chance}, {}, sample.random()};
  }
};

const auto registered = register_distribution<CoinFlip>("random__CoinFlip");

}  // namespace
}  // namespace headrace
