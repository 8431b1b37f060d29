// GridMask: blacks out the squares of a grid (Chen et al., arXiv:2001.04086).
#include "kernels/arrays/grid_mask.h"

#include <algorithm>
#include <cmath>

#include "op/op.h"

namespace headrace::arrays {
namespace {

struct GridMask {
  PerSample<int> tile;
  PerSample<float> ratio, angle, shift_x, shift_y;

  static void describe(Schema<GridMask>& s) {
    s.doc("Sets the pixels to 0 that lie on a regular grid of squares.");
    s.input("input", "Images or videos.").layouts("HWC", "HW", "CHW", "FHWC", "FCHW");
    s.types([](Types& t) { t.output(0) = {t.input(0).dtype, t.input(0).rank}; });
    s.arg(&GridMask::tile, "tile", 100, "Pixels from one square's start to the next one's.");
    s.arg(&GridMask::ratio, "ratio", 0.5f, "A square's side, as a fraction of `tile`.");
    s.arg(&GridMask::angle, "angle", 0, "Turns the grid about the top left corner; in radians.");
    s.arg(&GridMask::shift_x, "shift_x", 0, "Moves the grid along its own rows; in pixels.");
    s.arg(&GridMask::shift_y, "shift_y", 0, "Moves the grid along its own columns; in pixels.");
  }

  Slices<kernels::GridMaskParams> plan(Sample& sample) const {
    constexpr int64_t kMaxSide = 1 << 24;  // floats count exactly up to here
    const Tensor& input = sample.input(0);
    const int rows = sample.layout(0).find('H');
    require(std::max(input.shape[rows], input.shape[rows + 1]) <= kMaxSide,
            "the input has shape {}, but a side may have at most {} pixels", input.shape, kMaxSide);
    sample.set_output(0, input.shape, input.dtype, input.layout);

    const auto pitch = static_cast<float>(tile(sample));
    require(pitch > 0, "`tile` is {:g}, and must be positive", pitch);
    const auto finite = [&](const PerSample<float>& argument, const char* name) {
      const float value = argument(sample);
      require(std::isfinite(value), "`{}` is {:g}, and must be finite", name, value);
      return value;
    };
    const float turn = finite(angle, "angle");
    // The edges of an upright grid often fall exactly on pixels. Rounding must not decide those.
    const float nudge = turn == 0 ? 0x1p-9f : 0;
    return {rows,
            {{std::cos(turn) / pitch, std::sin(turn) / pitch,
              (finite(shift_x, "shift_x") - nudge) / pitch,
              (finite(shift_y, "shift_y") - nudge) / pitch, finite(ratio, "ratio")}}};
  }
};

const auto registered = register_op<GridMask>("GridMask", kernels::grid_mask,
                                              HEADRACE_IF_CUDA(kernels::grid_mask_batch));

}  // namespace
}  // namespace headrace::arrays
