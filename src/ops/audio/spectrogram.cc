// Spectrogram: the short-time Fourier transform of a signal, as power or magnitude.
#include <cmath>
#include <numbers>

#include "kernels/audio/spectrum.h"
#include "op/op.h"
#include "ops/audio/signal_checks.h"

namespace headrace {
namespace {

struct Spectrogram {
  std::optional<int> nfft;
  std::optional<std::vector<float>> window_fn;
  int window_length = 0, window_step = 0, power = 2;
  bool center_windows = true, reflect_padding = true;
  Layout layout;
  std::shared_ptr<const kernels::SpectrumPlan> transform;

  static void describe(Schema<Spectrogram>& s) {
    s.doc("Cuts a signal into overlapping windows, and gives the spectrum of each.");
    s.input("input", "A float32 signal with one channel.");
    s.arg(&Spectrogram::nfft, "nfft",
          "The length of the transform, which gives `nfft // 2 + 1` frequencies. Windows are "
          "padded to it with zeros. `window_length` by default.");
    s.arg(&Spectrogram::window_length, "window_length", 512, "How many elements a window has.");
    s.arg(&Spectrogram::window_step, "window_step", 256, "How far apart windows start.");
    s.arg(&Spectrogram::window_fn, "window_fn",
          "A weight for each element of a window. By default "
          "`0.5 - 0.5 * cos(2 * pi * (i + 0.5) / window_length)`.");
    s.arg(&Spectrogram::power, "power", 2, "1 gives magnitudes, and 2 their squares.");
    s.arg(&Spectrogram::center_windows, "center_windows", true,
          "Centres the windows on the multiples of `window_step`, and pads the signal for that. "
          "Otherwise they start there, and stay inside the signal.");
    s.arg(&Spectrogram::reflect_padding, "reflect_padding", true,
          "Centred windows see the signal mirrored at its ends, and not zeros.");
    s.arg(&Spectrogram::layout, "layout", "ft",
          "\"ft\" has a row for each frequency, and \"tf\" a row for each window.");
    s.init(&Spectrogram::init);
  }

  void init(const Node& /*node*/) {
    require_positive("window_length", window_length);
    require_positive("window_step", window_step);
    require_power(power);
    if (layout != "ft" && layout != "tf") {
      fail(ErrorKind::kValue, "`layout` must be \"ft\" or \"tf\", and is \"{}\"", layout);
    }
    const int length = nfft.value_or(window_length);
    if (length < window_length || length > kernels::kMaxFftLength) {
      fail(ErrorKind::kValue, "`nfft` must be from `window_length`, {}, to {}, and is {}",
           window_length, kernels::kMaxFftLength, length);
    }
    std::vector<float> window = window_fn.value_or(std::vector<float>());
    if (window.empty()) window = hann_window();
    if (std::ssize(window) != window_length) {
      fail(ErrorKind::kValue, "`window_fn` has {} weights, but `window_length` is {}",
           window.size(), window_length);
    }
    transform = std::make_shared<const kernels::SpectrumPlan>(length, std::move(window));
  }

  std::vector<float> hann_window() const {
    std::vector<float> window(window_length);
    for (int i = 0; i < window_length; i++) {
      window[i] = 0.5 - 0.5 * std::cos(2 * std::numbers::pi * (i + 0.5) / window_length);
    }
    return window;
  }

  kernels::SpectrumParams plan(Sample& sample) const {
    require_floats(sample.input(0));
    const int64_t length = mono_length(sample.input(0));
    require(length > 0, "the signal is empty");
    require(center_windows || length >= window_length,
            "the signal has {} elements, too few for one window of {}", length, window_length);
    const int64_t frames = (center_windows ? length : length - window_length) / window_step + 1;
    const int64_t bins = transform->fft.shape.bins();
    const bool is_time_major = layout == "tf";
    sample.set_output(0, is_time_major ? Shape{frames, bins} : Shape{bins, frames}, DType::kFloat32,
                      layout);
    return {.plan = transform,
            .framing = {.length = length,
                        .frames = frames,
                        .origin = center_windows ? -(window_length / 2) : 0,
                        .step = window_step,
                        .reflects = reflect_padding},
            .takes_root = power == 1,
            .is_time_major = is_time_major};
  }
};

const auto registered = register_op<Spectrogram>("Spectrogram", kernels::spectrum,
                                                 HEADRACE_IF_CUDA(kernels::spectrum_batch));

}  // namespace
}  // namespace headrace
