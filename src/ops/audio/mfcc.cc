// MFCC: the first terms of a discrete cosine transform along one axis.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/audio/filter_bank.h"
#include "op/op.h"
#include "ops/audio/signal_checks.h"
#include "ops/audio/table_cache.h"
#include "ops/tensor/axes.h"

namespace headrace {
namespace {

struct Mfcc {
  int n_mfcc = 0, dct_type = 2, axis = 0;
  bool normalize = false;
  float lifter = 0;
  TableCache<kernels::FilterBank> banks;

  static void describe(Schema<Mfcc>& s) {
    s.doc("Gives the cepstral coefficients of a mel spectrogram: its discrete cosine transform.");
    s.input("input", "A float32 mel spectrogram, usually in decibels.");
    s.arg(&Mfcc::n_mfcc, "n_mfcc", 20, "How many coefficients to keep; at most one for each band.");
    s.arg(&Mfcc::dct_type, "dct_type", 2,
          "The kind of transform, from 1 to 4. Unless normalised, results are half of SciPy's.");
    s.arg(&Mfcc::normalize, "normalize", false, "Makes the transform orthonormal. Not for type 1.");
    s.arg(&Mfcc::axis, "axis", 0, "The axis of the bands.");
    s.arg(&Mfcc::lifter, "lifter", 0,
          "Unless 0, multiplies coefficient i by `1 + lifter / 2 * sin(pi * (i + 1) / lifter)`.");
    s.init(&Mfcc::init);
  }

  void init(const Node& /*node*/) const {
    require_positive("n_mfcc", n_mfcc);
    if (dct_type < 1 || dct_type > 4) {
      fail(ErrorKind::kValue, "`dct_type` must be from 1 to 4, and is {}", dct_type);
    }
    if (dct_type == 1 && normalize) fail(ErrorKind::kValue, "`dct_type=1` cannot be normalised");
    if (!std::isfinite(lifter)) fail(ErrorKind::kValue, "`lifter` must be finite, not {}", lifter);
  }

  // How much input i of n adds to term k.
  double cosine_weight(double k, double i, double n) const {
    using std::numbers::pi;
    if (dct_type == 1) return std::cos(pi * k * i / (n - 1)) * (i == 0 || i == n - 1 ? 0.5 : 1);
    const double cosine =
        std::cos(pi * (dct_type == 2 ? k : k + 0.5) * (dct_type == 3 ? i : i + 0.5) / n);
    if (!normalize) return dct_type == 3 && i == 0 ? 0.5 : cosine;
    const bool is_constant = (dct_type == 2 && k == 0) || (dct_type == 3 && i == 0);
    return cosine * std::sqrt((is_constant ? 1 : 2) / n);
  }

  double lift(int k) const {
    return lifter == 0 ? 1 : 1 + lifter / 2. * std::sin(std::numbers::pi * (k + 1) / lifter);
  }

  kernels::FilterBankParams plan(Sample& sample) const {
    const Tensor& input = sample.input(0);
    require_floats(input);
    const int along = axis_by_number(axis, input.rank(), "axis");
    const int64_t bands = input.shape[along];
    require(dct_type != 1 || bands != 1, "`dct_type=1` needs at least 2 bands, and there is 1");
    Shape shape = input.shape;
    shape[along] = std::min<int64_t>(n_mfcc, bands);
    auto bank = banks.get(bands, [&] {
      return kernels::FilterBank(
          shape[along], bands, [&](int k, int i) { return lift(k) * cosine_weight(k, i, bands); });
    });
    sample.set_output(0, shape, DType::kFloat32, input.layout);
    return {std::move(bank), along};
  }
};

const auto registered = register_op<Mfcc>("MFCC", kernels::apply_filter_bank,
                                          HEADRACE_IF_CUDA(kernels::apply_filter_bank_batch));

}  // namespace
}  // namespace headrace
