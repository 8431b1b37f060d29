// PowerSpectrum: the Fourier transform along one axis, as power or magnitude.
#include <algorithm>

#include "kernels/audio/spectrum.h"
#include "op/op.h"
#include "ops/audio/signal_checks.h"
#include "ops/audio/table_cache.h"
#include "ops/tensor/axes.h"

namespace headrace {
namespace {

struct PowerSpectrum {
  std::optional<int> nfft;
  int axis = -1, power = 2;
  TableCache<kernels::SpectrumPlan> transforms;

  static void describe(Schema<PowerSpectrum>& s) {
    s.doc("Gives the spectrum of the signals that lie along one axis.");
    s.input("input", "Signals, in float32.");
    s.arg(&PowerSpectrum::nfft, "nfft",
          "The length of the transform, which gives `nfft // 2 + 1` frequencies. Signals are cut "
          "to it, or padded with zeros. Their own length by default.");
    s.arg(&PowerSpectrum::axis, "axis", -1, "The axis to transform.");
    s.arg(&PowerSpectrum::power, "power", 2, "1 gives magnitudes, and 2 their squares.");
    s.init(&PowerSpectrum::init);
  }

  void init(const Node& /*node*/) const {
    require_power(power);
    if (nfft) require_positive("nfft", *nfft);
  }

  kernels::SpectrumParams plan(Sample& sample) const {
    const Tensor& input = sample.input(0);
    require_floats(input);
    const int along = axis_by_number(axis, input.rank(), "axis");
    const int64_t extent = input.shape[along], length = nfft ? *nfft : extent;
    require(extent > 0, "the signal is empty");
    require(length <= kernels::kMaxFftLength, "a transform has at most {} elements, not {}",
            kernels::kMaxFftLength, length);
    Shape shape = input.shape;
    shape[along] = length / 2 + 1;
    sample.set_output(0, shape, DType::kFloat32);

    const int64_t used = std::min(extent, length), volume = input.shape.volume();
    kernels::SpectrumParams params{.takes_root = power == 1};
    params.plan = transforms.get(used, [&] {
      return kernels::SpectrumPlan(static_cast<int>(length), std::vector<float>(used, 1));
    });
    const int64_t inner = input.shape.strides()[along];
    if (inner <= 1) {
      params.framing = {.length = volume, .frames = volume / extent, .step = extent};
      params.is_time_major = true;
    } else {
      params.framing = {.length = extent * inner, .frames = inner, .stride = inner};
      params.signals = volume / (extent * inner);
    }
    return params;
  }
};

const auto registered = register_op<PowerSpectrum>("PowerSpectrum", kernels::spectrum,
                                                   HEADRACE_IF_CUDA(kernels::spectrum_batch));

}  // namespace
}  // namespace headrace
