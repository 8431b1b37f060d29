// AudioResample: changes the sampling rate of a signal.
#include <algorithm>

#include "kernels/audio/rate_change.h"
#include "op/op.h"
#include "ops/audio/signal_checks.h"

namespace headrace {
namespace {

struct AudioResample {
  PerSample<float> in_rate, out_rate, scale;
  PerSample<int64_t> out_length;
  float quality = 0;
  std::optional<DType> dtype;
  int lobes = 0;

  static void describe(Schema<AudioResample>& s) {
    s.doc(
        "Changes the sampling rate with a windowed sinc filter, which also removes the frequencies "
        "that the new rate cannot hold. Give both rates, or `scale`, or `out_length`.");
    s.alias("experimental__AudioResample");
    s.input("input", "A signal of frames, or of frames by channels.");
    s.arg(&AudioResample::in_rate, "in_rate", "The input's rate, in any unit.");
    s.arg(&AudioResample::out_rate, "out_rate", "The result's rate, in the same unit.");
    s.arg(&AudioResample::scale, "scale", "The result's rate divided by the input's.");
    s.arg(&AudioResample::out_length, "out_length", "How many frames the result has.");
    s.arg(&AudioResample::quality, "quality", 50,
          "From 0 to 100. The filter has 3 lobes on each side at 0, 16 at 50 and 64 at 100.");
    s.arg(&AudioResample::dtype, "dtype",
          "The type of the result; the input's by default. The range of an integer type stands for "
          "-1 to 1.");
    s.init(&AudioResample::init);
  }

  void init(const Node& /*node*/) {
    lobes = kernels::sinc_lobes(quality);
    const std::array ways{in_rate.given(), scale.given(), out_length.given()};
    if (in_rate.given() != out_rate.given() || std::ranges::count(ways, true) != 1) {
      fail(ErrorKind::kValue,
           "give exactly one of: `in_rate` with `out_rate`, `scale`, or `out_length`");
    }
  }

  kernels::SincParams plan(Sample& sample) const {
    const Tensor& input = sample.input(0);
    require(input.rank() == 1 || (input.rank() == 2 && input.shape[1] <= INT32_MAX),
            "the input must be frames, or frames by channels, and has shape {}", input.shape);
    const auto positive = [&](const PerSample<float>& argument, const char* name) {
      const float value = argument(sample);
      require_positive(name, value);
      return value;
    };
    kernels::SincParams params{.lobes = lobes};
    Shape shape = input.shape;
    if (out_length.given()) {
      shape[0] = out_length(sample);
      require(shape[0] == 0 || (shape[0] > 0 && input.shape[0] > 0),
              "`out_length` is {}, which {} frames cannot give", shape[0], input.shape[0]);
      params.in_rate = std::max<int64_t>(input.shape[0], 1);
      params.out_rate = std::max<int64_t>(shape[0], 1);
    } else {
      if (in_rate.given()) params.in_rate = positive(in_rate, "in_rate");
      params.out_rate = in_rate.given() ? positive(out_rate, "out_rate") : positive(scale, "scale");
      shape[0] = kernels::resampled_length(input.shape[0], params);
    }
    sample.set_output(0, shape, dtype.value_or(input.dtype), input.layout);
    return params;
  }
};

const auto registered = register_op<AudioResample>("AudioResample", kernels::change_rate,
                                                   HEADRACE_IF_CUDA(kernels::change_rate_batch));

}  // namespace
}  // namespace headrace
