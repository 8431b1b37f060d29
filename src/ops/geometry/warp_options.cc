#include "ops/geometry/warp_options.h"

#include <cmath>

#include "op/per_sample.h"

namespace headrace {
namespace {

using kernels::WarpParams;

constexpr int64_t kMaxWarpedChannels = 1 << 20;

bool is_spatial_axis(char letter) { return letter == 'D' || letter == 'H' || letter == 'W'; }

void check_warped_extents(const Shape& extents, const char* what) {
  double pixels = 1;
  bool fits = true;
  for (const int64_t extent : extents) {
    pixels *= static_cast<double>(extent);
    fits &= extent <= WarpParams::kMaxExtent;
  }
  require(fits && pixels <= WarpParams::kMaxPixels,
          "{} of {} pixels is too large; the limits are {} along an axis and {} in all", what,
          extents, WarpParams::kMaxExtent, WarpParams::kMaxPixels);
}

}  // namespace

Shape spatial_extents(const Sample& sample) {
  const Layout layout = sample.layout(0);
  Shape extents;
  for (int axis = 0; axis < layout.size(); axis++) {
    if (is_spatial_axis(layout[axis])) extents.push_back(sample.input(0).shape[axis]);
  }
  return extents;
}

std::optional<Shape> requested_extents(const std::vector<float>& size, int count) {
  if (size.empty()) return std::nullopt;
  require(std::ssize(size) == count,
          "`size` must have one value for each of the {} spatial axes, and has {}", count,
          size.size());
  Shape extents;
  for (const float extent : size) {
    require(extent > 0 && extent <= WarpParams::kMaxExtent,
            "`size` must be above 0 and at most {}, and has {}", WarpParams::kMaxExtent, extent);
    extents.push_back(std::max(1LL, std::llround(extent)));
  }
  return extents;
}

void declare_warped(Sample& sample, const Shape& extents, DType dtype) {
  const Layout layout = sample.layout(0);
  const Shape& in = sample.input(0).shape;
  check_warped_extents(spatial_extents(sample), "an input");
  check_warped_extents(extents, "a result");
  Shape out = in;
  for (int axis = 0, next = 0; axis < layout.size(); axis++) {
    if (is_spatial_axis(layout[axis])) out[axis] = extents[next++];
    require(layout[axis] != 'C' || in[axis] <= kMaxWarpedChannels,
            "the input has {} channels; the limit is {}", in[axis], kMaxWarpedChannels);
  }
  require(in.volume() > 0 || out.volume() == 0,
          "cannot make a result of shape {} from an empty input of shape {}", out, in);
  sample.set_output(0, out, dtype, layout);
}

Interpolation warp_filter(Interpolation filter, const char* name) {
  if (filter == Interpolation::kTriangular) return Interpolation::kLinear;
  if (filter == Interpolation::kLanczos3 || filter == Interpolation::kGaussian) {
    fail(ErrorKind::kValue, "`{}` must be INTERP_NN, INTERP_LINEAR or INTERP_CUBIC, and is {}",
         name, filter == Interpolation::kGaussian ? "INTERP_GAUSSIAN" : "INTERP_LANCZOS3");
  }
  return filter;
}

void PixelOrigin::describe(Schema<PixelOrigin>& s) {
  s.arg(&PixelOrigin::name_, "pixel_origin", "corner",
        R"(Whether (0, 0) is the first pixel's "corner" or, as in OpenCV, its "center".)");
  s.init(&PixelOrigin::init);
}

void PixelOrigin::init(const Node& /*node*/) const {
  if (name_ != "corner" && name_ != "center") {
    fail(ErrorKind::kValue, R"(`pixel_origin` must be "corner" or "center", and is "{}")", name_);
  }
}

void WarpMatrix::describe(Schema<WarpMatrix>& s) {
  s.arg(&WarpMatrix::matrix_, "matrix", {},
        "The matrix, row by row, for points whose first coordinate is x.");
  s.arg(&WarpMatrix::inverse_map_, "inverse_map", true,
        "The matrix takes points of the output to the input. If false, it goes the other way.");
  s.init(&WarpMatrix::init);
}

void WarpMatrix::init(const Node& node) const {
  const bool has_argument = matrix_.given() && matrix_.constant() != std::vector<float>();
  require(has_argument != (node.inputs.size() > 1),
          "give the matrix in exactly one way: as `matrix`, or as the second input");
}

std::vector<float> WarpMatrix::operator()(const Sample& sample, Frame frame) const {
  using Values = std::vector<float>;
  const Values values = sample.num_inputs() == 1
                            ? matrix_(sample, frame)
                            : read_as<Values>(at_frame(sample.input(1), frame, "matrix"), "matrix");
  for (const float value : values) {
    require(std::isfinite(value), "the matrix must be finite, and has {}", value);
  }
  return values;
}

void AffineWarpOptions::describe(Schema<AffineWarpOptions>& s) {
  using O = AffineWarpOptions;
  s.arg(&O::size_, "size", {},
        "Size of the result: (height, width) or (depth, height, width). It is rounded.");
  s.arg(&O::fill_value_, "fill_value",
        "The value of all that lies outside the input. Without it, the edge repeats.");
  s.arg(&O::filter_, "interp_type", Interpolation::kLinear,
        "INTERP_NN, INTERP_LINEAR or, except for volumes, INTERP_CUBIC.");
  s.arg(&O::dtype_, "dtype", "Type of the result; the input's by default.");
  s.renamed("output_dtype", "dtype");
  s.init(&AffineWarpOptions::init);
}

void AffineWarpOptions::init(const Node& /*node*/) {
  filter_ = warp_filter(filter_, "interp_type");
  if (dtype_ == DType::kNone) dtype_.reset();
}

Shape AffineWarpOptions::declare(Sample& sample, const Shape& fallback) const {
  require(fallback.rank() == 2 || filter_ != Interpolation::kCubic,
          "`interp_type` must be INTERP_NN or INTERP_LINEAR for a volume, and is INTERP_CUBIC");
  const Shape extents = requested_extents(size_(sample), fallback.rank()).value_or(fallback);
  declare_warped(sample, extents, dtype_.value_or(sample.input(0).dtype));
  return extents;
}

WarpParams AffineWarpOptions::params(const Transform& output_to_input) const {
  const int dimensions = output_to_input.dimensions();
  const auto form = [&](int row) -> kernels::warping::LinearForm {
    if (row >= dimensions) return {};
    const double x = output_to_input.at(row, 0), y = output_to_input.at(row, 1);
    const double z = dimensions == 3 ? output_to_input.at(row, 2) : 0;
    const double first_centre = output_to_input.offset(row) + (x + y + z) / 2;
    return {static_cast<float>(x), static_cast<float>(y), static_cast<float>(z),
            static_cast<float>(first_centre)};
  };
  WarpParams params{kernels::warping::AffineMap{form(0), form(1), form(2)}, filter_};
  if (fill_value_) {
    params.border = kernels::Border::kConstant;
    params.fill = {*fill_value_};
  }
  return params;
}

}  // namespace headrace
