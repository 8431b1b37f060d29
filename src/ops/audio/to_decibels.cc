// ToDecibels: puts powers or magnitudes on a logarithmic scale.
#include <cmath>

#include "kernels/audio/decibels.h"
#include "op/op.h"
#include "ops/audio/signal_checks.h"

namespace headrace {
namespace {

struct ToDecibels {
  float multiplier = 10, reference = 0, cutoff_db = 0;

  static void describe(Schema<ToDecibels>& s) {
    s.doc("Computes `multiplier * log10(input / reference)`, down to a cutoff.");
    s.input("input", "Powers or magnitudes, in float32.");
    s.arg(&ToDecibels::multiplier, "multiplier", 10, "10 suits powers, and 20 magnitudes.");
    s.arg(&ToDecibels::reference, "reference", 0,
          "The value that becomes 0 dB; 0 stands for each sample's maximum.");
    s.arg(&ToDecibels::cutoff_db, "cutoff_db", -200, "Fainter values are raised to this level.");
    s.init(&ToDecibels::init);
  }

  void init(const Node& /*node*/) const {
    if (multiplier == 0 || !std::isfinite(multiplier)) {
      fail(ErrorKind::kValue, "`multiplier` must be finite and not 0, and is {}", multiplier);
    }
    if (std::isnan(cutoff_db) || std::isnan(reference)) {
      fail(ErrorKind::kValue, "`cutoff_db` and `reference` must be numbers, and are {} and {}",
           cutoff_db, reference);
    }
  }

  kernels::DecibelParams plan(Sample& sample) const {
    const Tensor& input = sample.input(0);
    require_floats(input);
    sample.set_output(0, input.shape, DType::kFloat32, input.layout);
    return {multiplier, cutoff_db, std::pow(10.f, cutoff_db / multiplier), reference};
  }
};

const auto registered = register_op<ToDecibels>("ToDecibels", kernels::to_decibels,
                                                HEADRACE_IF_CUDA(kernels::to_decibels_batch));

}  // namespace
}  // namespace headrace
