#include "ops/image/resample_options.h"

#include <algorithm>
#include <cmath>

namespace headrace {
namespace {

// For one image or volume. More is surely a mistake, and would exhaust memory.
constexpr double kMaxPixels = 0x1p31;

// Up to here a scale is 1 with rounding noise, and the axis does not count as shrinking.
constexpr double kUnitScale = 1 + 1e-6;

void check_pillow_can(const kernels::ResampleAxis& axis, const AxisMapping& mapping,
                      int64_t in_size, int64_t out_size) {
  require(axis.antialias || axis.filter == Interpolation::kNearest,
          "`match_pillow` needs `antialias`, which Pillow cannot turn off");
  require(axis.filter != Interpolation::kGaussian,
          "`match_pillow` cannot be combined with INTERP_GAUSSIAN, which Pillow lacks");
  const auto [low, high] = std::minmax(mapping.start, mapping.end);
  require(low == std::floor(low) && high == std::floor(high) && low >= 0 &&
              high <= static_cast<double>(in_size),
          "`match_pillow` needs a region of whole pixels inside the image, and it goes from "
          "{:.6g} to {:.6g} on an axis of {}",
          mapping.start, mapping.end, in_size);
  require(axis.first_output >= 0 && axis.first_output + out_size <= mapping.size,
          "`match_pillow` needs a crop inside the resized image, and {} pixels do not fit {}",
          out_size, mapping.size);
}

}  // namespace

SpatialAxes::SpatialAxes(const Layout& layout) {
  for (const char letter : {'D', 'H', 'W'}) {
    if (layout.contains(letter)) indices_.push_back(layout.find(letter));
  }
}

void FilterOptions::describe(Schema<FilterOptions>& s) {
  s.arg(&FilterOptions::interp_type_, "interp_type", Interpolation::kLinear,
        "The filter. INTERP_TRIANGULAR is another name for INTERP_LINEAR.");
  s.arg(&FilterOptions::min_filter_, "min_filter", Interpolation::kLinear,
        "If given, replaces `interp_type` along axes that shrink.");
  s.arg(&FilterOptions::mag_filter_, "mag_filter", Interpolation::kLinear,
        "If given, replaces `interp_type` along axes that do not shrink.");
  s.arg(&FilterOptions::antialias_, "antialias", true,
        "Widens the filter when shrinking, so that every input pixel counts. INTERP_NN is never "
        "widened.");
  s.arg(&FilterOptions::dtype_, "dtype",
        "Type of the result: the input's, which is the default, or FLOAT.");
  s.hint("minibatch_size", 32, "No effect: a batch is resampled at once.");
  s.hint("temp_buffer_hint", int64_t{0}, "No effect: buffers find their size by themselves.");
}

kernels::ResampleParams FilterOptions::plan(Sample& sample, const SpatialAxes& spatial,
                                            const Mappings& mappings) const {
  const Tensor& in = sample.input(0);
  kernels::ResampleParams params;
  params.shape = in.shape;
  params.dtype = dtype_.value_or(DType::kNone);
  if (params.dtype == DType::kNone) params.dtype = in.dtype;
  kernels::check_resample_types(in.dtype, params.dtype);

  const Interpolation shrinking = (min_filter_.given() ? min_filter_ : interp_type_)(sample);
  const Interpolation growing = (mag_filter_.given() ? mag_filter_ : interp_type_)(sample);
  double pixels = 1;
  for (int i = 0; i < spatial.count(); i++) {
    const AxisMapping& mapping = mappings[i];
    const auto size = static_cast<double>(mapping.size);
    const double scale = size > 0 ? (mapping.end - mapping.start) / size : 1;
    params.axes[spatial[i]] = {true, mapping.start, scale,
                               std::abs(scale) > kUnitScale ? shrinking : growing, antialias_};
    const auto [first, count] = mapping.kept.value_or(AxisMapping::Range{0, mapping.size});
    require(mapping.size > 0 || count == 0, "cannot crop {} pixels from an empty axis", count);
    params.axes[spatial[i]].first_output = first;
    params.shape[spatial[i]] = count;
    pixels *= static_cast<double>(count);
  }
  require(pixels <= kMaxPixels, "a result of shape {} is too large; the limit is {} pixels",
          params.shape, static_cast<int64_t>(kMaxPixels));
  sample.set_output(0, params.shape, params.dtype, sample.layout(0));
  return params;
}

void ResampleOptions::describe(Schema<ResampleOptions>& s) {
  s.include(&ResampleOptions::filters_);
  s.arg(&ResampleOptions::match_pillow_, "match_pillow", false,
        "Gives exactly the bytes of Pillow's `Image.resize`, and so of torchvision, for uint8 "
        "images. A region is cut out first, and `resize_shorter`, `resize_longer` and `max_size` "
        "round as torchvision does. DALI has no such argument.");
  s.arg(&ResampleOptions::pillow_version_, "pillow_version", 13,
        "The major version that `match_pillow` follows. Before 13, the width is always resized "
        "first, which rounds differently.");
  s.init([](ResampleOptions& options, const Node& node) {
    require(options.match_pillow_ || !node.has_argument("pillow_version"),
            "`pillow_version` needs `match_pillow`");
  });
}

kernels::ResampleParams ResampleOptions::plan(Sample& sample, const SpatialAxes& spatial,
                                              const Mappings& mappings) const {
  kernels::ResampleParams params = filters_.plan(sample, spatial, mappings);
  if (!match_pillow_) return params;
  const Tensor& in = sample.input(0);
  require(in.dtype == DType::kUint8 && params.dtype == DType::kUint8,
          "`match_pillow` goes from uint8 to uint8, and not from {} to {}", in.dtype, params.dtype);
  require(spatial.count() == 2, "`match_pillow` is for images, and the input is a volume");
  for (int i = 0; i < 2; i++) {
    kernels::ResampleAxis& axis = params.axes[spatial[i]];
    check_pillow_can(axis, mappings[i], in.shape[spatial[i]], params.shape[spatial[i]]);
    axis.pillow_size = mappings[i].size;
    axis.pillow_chooses_order = pillow_version_ >= 13;
  }
  return params;
}

}  // namespace headrace
