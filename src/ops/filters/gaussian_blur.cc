// GaussianBlur: smooths along each spatial axis with a sampled bell curve.
#include <cmath>

#include "ops/filters/filtered_axes.h"

namespace headrace {
namespace {

constexpr int kMaxBlurWindow = 32767;

std::vector<float> bell_curve(float sigma, int size) {
  require(sigma >= 0 && std::isfinite(sigma), "`sigma` must be finite and not negative, got {}",
          sigma);
  require(size == 0 || (size > 0 && size % 2 == 1 && size <= kMaxBlurWindow),
          "`window_size` must be odd and from 1 to {}, got {}", kMaxBlurWindow, size);
  require(sigma > 0 || size > 0, "each axis needs a `sigma` or a `window_size` that is not 0");
  int radius = size / 2;
  if (size == 0) {
    const float reach = std::ceil(3 * sigma);
    require(2 * reach + 1 <= kMaxBlurWindow, "a `sigma` of {} needs a window of more than {}",
            sigma, kMaxBlurWindow);
    radius = static_cast<int>(reach);
  }
  const double spread = sigma > 0 ? sigma : (radius - 1) * 0.3 + 0.8;

  std::vector<float> weights(2 * radius + 1);
  double sum = 0;
  for (int i = 0; i <= radius; i++) {
    const double weight = std::exp(-0.5 * (i / spread) * (i / spread));
    // Far tails would be subnormal, which is slow.
    weights[radius - i] = weights[radius + i] = weight < 1e-15 ? 0 : static_cast<float>(weight);
    sum += i == 0 ? weight : 2 * weight;
  }
  for (float& weight : weights) weight = static_cast<float>(weight / sum);
  return weights;
}

struct GaussianBlur {
  FilterOutput output;
  PerFrame<std::vector<float>> sigma;
  PerFrame<std::vector<int>> window_size;

  static void describe(Schema<GaussianBlur>& s) {
    s.doc(
        "Blurs signals, images, volumes or sequences of them. Give `sigma`, `window_size` or both, "
        "as one value or as one for each axis other than F and C, outermost first. The input is "
        "mirrored about its outermost elements.");
    s.input("input", "Data with one to three spatial axes. Channels come before or after them.");
    s.include(&GaussianBlur::output);
    s.arg(&GaussianBlur::sigma, "sigma", {0},
          "The standard deviation, in pixels. 0 stands for 0.15 * window_size + 0.35.");
    s.arg(&GaussianBlur::window_size, "window_size", {0},
          "The number of weights, which is odd. 0 stands for 2 * ceil(3 * sigma) + 1.");
  }

  Slices<kernels::filter::LinearParams> plan(Sample& sample) const {
    const Tensor& input = sample.input(0);
    const FilteredAxes axes(input.shape, input.layout);
    output.declare(sample, input.shape);
    return axes.plan_slices([&](Frame frame) {
      const auto sigmas = axes.for_each_axis(sigma(sample, frame), "sigma");
      const auto sizes = axes.for_each_axis(window_size(sample, frame), "window_size");
      kernels::filter::LinearParams params{axes.count()};
      params.terms.resize(1);
      for (int axis = 0; axis < axes.count(); axis++) {
        weights_along(params.terms[0], axis, axes.count()) = bell_curve(sigmas[axis], sizes[axis]);
      }
      axes.check_window({std::ssize(params.terms[0].x)});
      return params;
    });
  }
};

const auto registered = register_linear_filter<GaussianBlur>("GaussianBlur");

}  // namespace
}  // namespace headrace
