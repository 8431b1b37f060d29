// warp_affine: samples images or volumes through an affine matrix.
#include "ops/geometry/warp_options.h"

namespace headrace {
namespace {

struct WarpAffine {
  WarpMatrix matrix;
  AffineWarpOptions options;

  static void describe(Schema<WarpAffine>& s) {
    s.doc(
        "Applies a 2x3 matrix to images, or a 3x4 matrix to volumes. The centre of the first "
        "pixel is at 0.5, and the result has the input's size unless `size` is given.");
    s.input("data", "Images, volumes or sequences of them.")
        .layouts("HWC", "FHWC", "DHWC", "FDHWC");
    s.input("mtx", "In place of `matrix`.").on(InputDevice::kHost).optional();
    s.include(&WarpAffine::matrix);
    s.include(&WarpAffine::options);
  }

  Slices<kernels::WarpParams> plan(Sample& sample) const {
    const int dimensions = options.declare(sample, spatial_extents(sample)).rank();
    return plan_frames(sample.input(0).shape, sample.layout(0), [&](Frame frame) {
      const Transform given(dimensions, matrix(sample, frame));
      return options.params(matrix.maps_output_to_input() ? given : given.inverse());
    });
  }
};

const auto registered = register_warp<WarpAffine>("WarpAffine");

}  // namespace
}  // namespace headrace
