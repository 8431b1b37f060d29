// noise.shot: the noise of counting photons.
#include <cmath>

#include "ops/random/noisy_output.h"

namespace headrace {
namespace {

struct ShotNoise {
  PerSample<float> factor;

  static void describe(Schema<ShotNoise>& s) {
    s.doc(
        "Replaces each element x with `factor` times a Poisson count whose mean is x / `factor`, "
        "or 0 if that is negative. The result is rounded and clamped to the input's type.");
    s.random();
    s.input("input", "Numbers of any shape.");
    s.arg(&ShotNoise::factor, "factor", 20,
          "What one count is worth: more gives more noise, and 0 leaves the input as it is.");
  }

  kernels::noise::ShotParams plan(Sample& sample) const {
    declare_noisy_output(sample);
    const float worth = factor(sample);
    require(std::isfinite(worth), "`factor` must be finite, got {}", worth);
    return {sample.random().bits(), worth};
  }
};

const auto registered = register_op<ShotNoise>("noise__Shot", kernels::noise::shot,
                                               HEADRACE_IF_CUDA(kernels::noise::shot_batch));

}  // namespace
}  // namespace headrace
