// experimental.warp_perspective: samples images through a homography.
#include <string>
#include <vector>

#include "ops/geometry/warp_options.h"
#include "ops/tensor/border_mode.h"

namespace headrace {
namespace {

struct WarpPerspective {
  WarpMatrix matrix;
  PerSample<std::vector<float>> size;
  std::vector<float> fill_value;
  std::string border_mode;
  PixelOrigin origin;
  Interpolation filter = Interpolation::kLinear;
  kernels::Border border = kernels::Border::kConstant;

  static void describe(Schema<WarpPerspective>& s) {
    using Op = WarpPerspective;
    s.doc("Applies a 3x3 perspective matrix to images.");
    s.input("input", "Images or sequences.").layouts("HW", "HWC", "FHWC", "CHW", "FCHW");
    s.input("matrix_input", "In place of `matrix`.").on(InputDevice::kHost).optional();
    s.include(&Op::matrix);
    s.include(&Op::origin);
    s.arg(&Op::size, "size", {}, "Height and width of the result; the input's by default.");
    s.arg(&Op::border_mode, "border_mode", "constant",
          "What lies outside the input: `fill_value` (\"constant\"), its edge (\"replicate\"), its "
          "mirror image with the edge twice (\"reflect\") or once (\"reflect_101\"), or its other "
          "side (\"wrap\").");
    s.arg(&Op::fill_value, "fill_value", {}, "One value, or one for each channel; 0 by default.");
    s.arg(&Op::filter, "interp_type", Interpolation::kLinear,
          "INTERP_NN, INTERP_LINEAR or INTERP_CUBIC.");
    s.init(&WarpPerspective::init);
  }

  void init(const Node& /*node*/) {
    filter = warp_filter(filter, "interp_type");
    border = border_named(border_mode);
  }

  Slices<kernels::WarpParams> plan(Sample& sample) const {
    const Tensor& in = sample.input(0);
    const Layout layout = sample.layout(0);
    declare_warped(sample, requested_extents(size(sample), 2).value_or(spatial_extents(sample)),
                   in.dtype);
    const int channel_axis = layout.find('C');
    const int64_t channels = channel_axis < 0 ? 1 : in.shape[channel_axis];
    require(fill_value.size() <= 1 || std::ssize(fill_value) == channels,
            "`fill_value` must have one value, or one for each of the {} channels, and has {}",
            channels, fill_value.size());

    auto frames = plan_frames(in.shape, layout, [&](Frame frame) {
      return kernels::WarpParams{map(matrix(sample, frame)), filter, border, fill_value};
    });
    if (channel_axis < 0 || channel_axis == in.rank() - 1) return frames;

    Slices<kernels::WarpParams> planes{frames.axes + 1};
    for (const kernels::WarpParams& frame : frames.frames) {
      for (int64_t c = 0; c < channels; c++) {
        planes.frames.push_back(frame);
        if (fill_value.size() > 1) planes.frames.back().fill = {fill_value[c]};
      }
    }
    return planes;
  }

  kernels::warping::PerspectiveMap map(const std::vector<float>& values) const {
    require(values.size() == 9, "the matrix must have 3x3 values, and has {}", values.size());
    Transform m(3);
    for (int i = 0; i < 9; i++) m.at(i / 3, i % 3) = values[i];
    if (!matrix.maps_output_to_input()) m = m.inverse();

    const double shift = origin.shift(), first_centre = 0.5 - shift;
    const auto form = [&](int row) -> kernels::warping::LinearForm {
      const auto at = [&](int j) { return m.at(row, j) + (row < 2 ? shift * m.at(2, j) : 0); };
      return {static_cast<float>(at(0)), static_cast<float>(at(1)), 0,
              static_cast<float>(at(2) + first_centre * (at(0) + at(1)))};
    };
    return {form(0), form(1), form(2)};
  }
};

const auto registered = register_warp<WarpPerspective>("experimental__WarpPerspective");

}  // namespace
}  // namespace headrace
