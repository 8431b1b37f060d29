// MelFilterBank: gathers the frequencies of a spectrogram into triangular bands of equal pitch.
#include <algorithm>
#include <cmath>
#include <string>

#include "kernels/audio/filter_bank.h"
#include "op/op.h"
#include "ops/audio/signal_checks.h"
#include "ops/audio/table_cache.h"

namespace headrace {
namespace {

struct MelFilterBank {
  int nfilter = 0;
  float sample_rate = 0, freq_low = 0, freq_high = 0;
  bool normalize = true;
  std::string mel_formula;
  TableCache<kernels::FilterBank> banks;

  static void describe(Schema<MelFilterBank>& s) {
    s.doc("Turns a spectrogram into a mel spectrogram, with overlapping triangular filters.");
    s.input("input",
            "A float32 spectrogram. Its frequencies lie along the layout's `f`; without a layout, "
            "along the last axis but one, or the only one.");
    s.arg(&MelFilterBank::nfilter, "nfilter", 128, "How many bands there are.");
    s.arg(&MelFilterBank::sample_rate, "sample_rate", 44100, "The signal's rate, in hertz.");
    s.arg(&MelFilterBank::freq_low, "freq_low", 0, "Where the lowest band begins, in hertz.");
    s.arg(&MelFilterBank::freq_high, "freq_high", 0,
          "Where the highest band ends, in hertz; 0 stands for half of `sample_rate`.");
    s.arg(&MelFilterBank::normalize, "normalize", true,
          "Gives each filter an area of 1, and not a height of 1.");
    s.arg(&MelFilterBank::mel_formula, "mel_formula", "slaney",
          "The scale of pitch. \"slaney\" is linear up to 1000 Hz and logarithmic beyond; \"htk\" "
          "is `2595 * log10(1 + hertz / 700)`.");
    s.init(&MelFilterBank::init);
  }

  void init(const Node& /*node*/) {
    require_positive("nfilter", nfilter);
    require_positive("sample_rate", sample_rate);
    if (freq_high <= 0) freq_high = sample_rate / 2;
    if (!(freq_low >= 0 && freq_low < freq_high && std::isfinite(freq_high))) {
      fail(ErrorKind::kValue, "`freq_low` must be from 0 to below `freq_high`; they are {} and {}",
           freq_low, freq_high);
    }
    if (mel_formula != "slaney" && mel_formula != "htk") {
      fail(ErrorKind::kValue, "`mel_formula` must be \"slaney\" or \"htk\", and is \"{}\"",
           mel_formula);
    }
  }

  // The frequency that is `share` of the way in pitch from the lowest to the highest. Pitch needs
  // no unit here, so constant factors are left out.
  double hertz_at(double share) const {
    if (mel_formula == "htk") {
      return 700 * std::expm1(
                       std::lerp(std::log1p(freq_low / 700.), std::log1p(freq_high / 700.), share));
    }
    const double growth = 15 * std::log(6.4) / 27;  // 15 mels to 1 kHz, 27 more to 6.4 kHz
    const auto pitch_of = [&](double khz) { return khz < 1 ? khz : 1 + std::log(khz) / growth; };
    const double pitch = std::lerp(pitch_of(freq_low / 1000.), pitch_of(freq_high / 1000.), share);
    return 1000 * (pitch < 1 ? pitch : std::exp((pitch - 1) * growth));
  }

  kernels::FilterBank make_bank(int64_t bins) const {
    std::vector<double> edges;  // grows only once the bank has accepted its size
    const double spacing = sample_rate / 2. / (bins - 1);
    return {nfilter, bins, [&](int filter, int bin) {
              while (std::ssize(edges) < filter + 3) {
                edges.push_back(hertz_at(edges.size() / (nfilter + 1.)));
              }
              const double low = edges[filter], peak = edges[filter + 1], high = edges[filter + 2];
              const double hertz = bin * spacing;
              if (hertz <= low || hertz >= high) return 0.;
              const double height =
                  std::min((hertz - low) / (peak - low), (high - hertz) / (high - peak));
              return normalize ? height * 2 / (high - low) : height;
            }};
  }

  kernels::FilterBankParams plan(Sample& sample) const {
    const Tensor& input = sample.input(0);
    require_floats(input);
    require(input.layout.empty() || input.layout.contains('f'),
            "the input's layout, \"{}\", has no frequency axis `f`", input.layout);
    const int axis = input.layout.empty() ? std::max(input.rank() - 2, 0) : input.layout.find('f');
    require(input.rank() > 0 && input.shape[axis] >= 2,
            "the input must have at least 2 frequencies, and has shape {}", input.shape);
    const int64_t bins = input.shape[axis];
    auto bank = banks.get(bins, [&] { return make_bank(bins); });
    Shape shape = input.shape;
    shape[axis] = nfilter;
    sample.set_output(0, shape, DType::kFloat32, input.layout);
    return {std::move(bank), axis};
  }
};

const auto registered =
    register_op<MelFilterBank>("MelFilterBank", kernels::apply_filter_bank,
                               HEADRACE_IF_CUDA(kernels::apply_filter_bank_batch));

}  // namespace
}  // namespace headrace
