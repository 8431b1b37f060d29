#include "ops/image/resample_options.h"

#include <cmath>

namespace headrace {
namespace {

// For one picture or volume. More is surely a mistake, and would exhaust memory.
constexpr double kMaxPixels = 0x1p31;

// Up to here a scale is 1 with rounding noise, and the axis does not count as shrinking.
constexpr double kUnitScale = 1 + 1e-6;

}  // namespace

void ResampleOptions::describe(Schema<ResampleOptions>& s) {
  s.arg(&ResampleOptions::interp_type_, "interp_type", Interpolation::kLinear,
        "The filter. INTERP_TRIANGULAR is another name for INTERP_LINEAR.");
  s.arg(&ResampleOptions::min_filter_, "min_filter", Interpolation::kLinear,
        "If given, replaces `interp_type` along axes that shrink.");
  s.arg(&ResampleOptions::mag_filter_, "mag_filter", Interpolation::kLinear,
        "If given, replaces `interp_type` along axes that do not shrink.");
  s.arg(&ResampleOptions::antialias_, "antialias", true,
        "Widens the filter when shrinking, so that every input pixel counts. INTERP_NN is never "
        "widened.");
  s.arg(&ResampleOptions::dtype_, "dtype",
        "Type of the result: the input's, which is the default, or FLOAT.");
  s.hint("minibatch_size", 32, "No effect: a batch is resampled at once.");
  s.hint("temp_buffer_hint", int64_t{0}, "No effect: buffers find their size by themselves.");
}

kernels::ResampleParams ResampleOptions::plan(Sample& sample, const SpatialAxes& spatial,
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
  for (int i = 0; i < spatial.count; i++) {
    const AxisMapping& mapping = mappings[i];
    const auto size = static_cast<double>(mapping.size);
    const double scale = size > 0 ? (mapping.end - mapping.start) / size : 1;
    params.axes[spatial.first + i] = {
        true, mapping.start, scale, std::abs(scale) > kUnitScale ? shrinking : growing, antialias_};
    params.shape[spatial.first + i] = mapping.size;
    pixels *= size;
  }
  require(pixels <= kMaxPixels, "a result of shape {} is too large; the limit is {} pixels",
          params.shape, static_cast<int64_t>(kMaxPixels));
  sample.set_output(0, params.shape, params.dtype, in.layout);
  return params;
}

}  // namespace headrace
