// Laplacian: the sum of the second derivatives along the spatial axes.
#include <algorithm>
#include <cmath>

#include "ops/filters/filtered_axes.h"

namespace headrace {
namespace {

using kernels::filter::LinearParams;
using kernels::filter::Reach;
using kernels::filter::Separable;

constexpr int kMaxDerivativeWindow = 31;
constexpr int kMaxMergedTaps = 27;  // up to here, one window is faster than the separate terms

void check_sizes(const std::vector<int>& sizes, int smallest, std::string_view name) {
  for (const int size : sizes) {
    require(size % 2 == 1 && size >= smallest && size <= kMaxDerivativeWindow,
            "`{}` must be odd and from {} to {}, got {}", name, smallest, kMaxDerivativeWindow,
            size);
  }
}

// Convolves with [1, 1] until there are `size` weights.
std::vector<float> smoothed(std::vector<float> weights, int size) {
  while (std::ssize(weights) < size) {
    weights.push_back(0);
    for (size_t i = weights.size() - 1; i > 0; i--) weights[i] += weights[i - 1];
  }
  return weights;
}

void merge_small_terms(LinearParams& params) {
  const auto widest = [&](std::vector<float> Separable::*axis) {
    size_t size = 1;
    for (const Separable& term : params.terms) size = std::max(size, (term.*axis).size());
    return Reach::centred(size);
  };
  const kernels::filter::Window window{widest(&Separable::z), widest(&Separable::y),
                                       widest(&Separable::x)};
  if (window.taps() > kMaxMergedTaps) return;

  const auto at = [](const std::vector<float>& weights, Reach reach, int tap) {
    const int64_t index = tap - reach.anchor + std::ssize(weights) / 2;
    return index >= 0 && index < std::ssize(weights) ? weights[index] : 0;
  };
  params.window = window;
  params.weights.resize(window.taps());
  for (int i = 0; i < window.taps(); i++) {
    const int x = i % window.x.size, row = i / window.x.size;
    const int y = row % window.y.size, z = row / window.y.size;
    for (const Separable& term : params.terms) {
      params.weights[i] +=
          at(term.z, window.z, z) * at(term.y, window.y, y) * at(term.x, window.x, x);
    }
  }
  params.terms.clear();
}

struct Laplacian {
  FilterOutput output;
  PerFrame<std::vector<int>> window_size, smoothing_size;
  PerFrame<std::vector<float>> scale;
  bool normalized_kernel = false;

  static void describe(Schema<Laplacian>& s) {
    s.doc(
        "Adds up the second derivatives along each axis other than F and C. Each derivative is "
        "smoothed along the other axes, as in a Sobel filter. Lists have one value, or one for "
        "each axis, outermost first. The input is mirrored about its outermost elements.");
    s.input("input", "Data with one to three spatial axes. Channels come before or after them.");
    s.include(&Laplacian::output);
    s.arg(&Laplacian::window_size, "window_size", {3},
          "The number of weights of the derivative along an axis: odd, from 3 to 31.");
    s.arg(&Laplacian::smoothing_size, "smoothing_size",
          "The number of binomial weights that smooth along an axis: odd, from 1 to 31. By default "
          "a derivative is smoothed over its own `window_size`.");
    s.arg(&Laplacian::scale, "scale", {1}, "Multiplies the derivative along an axis.");
    s.arg(&Laplacian::normalized_kernel, "normalized_kernel", false,
          "Scales each derivative so that x squared gives 2 at any size. Excludes `scale`.");
    s.init(&Laplacian::init);
  }

  void init(const Node& /*node*/) const {
    require(!normalized_kernel || !scale.given(),
            "`scale` cannot be given together with `normalized_kernel=True`");
  }

  LinearParams plan_frame(const Sample& sample, const FilteredAxes& axes, Frame frame) const {
    const auto sizes = axes.for_each_axis(window_size(sample, frame), "window_size");
    const auto scales = axes.for_each_axis(scale(sample, frame), "scale");
    std::vector<int> smoothing;
    if (smoothing_size.given()) {
      smoothing = axes.for_each_axis(smoothing_size(sample, frame), "smoothing_size");
    }
    check_sizes(sizes, 3, "window_size");
    check_sizes(smoothing, 1, "smoothing_size");
    axes.check_window({kMaxDerivativeWindow});

    const int count = axes.count();
    LinearParams params{count, std::vector<Separable>(count)};
    for (int derived = 0; derived < count; derived++) {
      Separable& term = params.terms[derived];
      int doublings = sizes[derived] - 3;
      for (int axis = 0; axis < count; axis++) {
        if (axis == derived) continue;
        const int size = smoothing.empty() ? sizes[derived] : smoothing[axis];
        weights_along(term, axis, count) = smoothed({1}, size);
        doublings += size - 1;
      }
      const float factor = normalized_kernel ? std::ldexp(1.f, -doublings) : scales[derived];
      weights_along(term, derived, count) = smoothed({1, -2, 1}, sizes[derived]);
      for (float& weight : term.x) weight *= factor;
    }
    merge_small_terms(params);
    return params;
  }

  Slices<LinearParams> plan(Sample& sample) const {
    const Tensor& input = sample.input(0);
    const FilteredAxes axes(input.shape, input.layout);
    output.declare(sample, input.shape);
    return axes.plan_slices([&](Frame frame) { return plan_frame(sample, axes, frame); });
  }
};

const auto registered = register_linear_filter<Laplacian>("Laplacian");

}  // namespace
}  // namespace headrace
