// experimental.remap: samples images at positions that two tables give.
#include "ops/geometry/warp_options.h"

namespace headrace {
namespace {

struct Remap {
  PixelOrigin origin;
  Interpolation filter = Interpolation::kLinear;

  static void describe(Schema<Remap>& s) {
    s.doc(
        "Reads each pixel of the result at the position that two tables give for it. All that lies "
        "outside the input is 0.");
    s.input("input", "Images or sequences.").layouts("HWC", "FHWC");
    s.input("mapx", "The x of each pixel, as float32 of the result's height and width.");
    s.input("mapy", "The y of each pixel, like `mapx`. Both may have a table for each frame.");
    s.include(&Remap::origin);
    s.arg(&Remap::filter, "interp", Interpolation::kLinear,
          "INTERP_NN, INTERP_LINEAR or INTERP_CUBIC.");
    s.init(&Remap::init);
  }

  void init(const Node& /*node*/) { filter = warp_filter(filter, "interp"); }

  Slices<kernels::WarpParams> plan(Sample& sample) const {
    const Shape extents = table_extents(sample.input(1), "mapx");
    const Shape of_y = table_extents(sample.input(2), "mapy");
    require(extents == of_y, "`mapx` and `mapy` must have one size, and have {} and {}", extents,
            of_y);
    declare_warped(sample, extents, sample.input(0).dtype);
    return plan_frames(sample.input(0).shape, sample.layout(0), [&](Frame frame) {
      const kernels::warping::TableMap map{at_frame(sample.input(1), frame, "mapx").as<float>(),
                                           at_frame(sample.input(2), frame, "mapy").as<float>(),
                                           static_cast<int>(extents[1]), origin.shift()};
      return kernels::WarpParams{map, filter, kernels::Border::kConstant};
    });
  }

  static Shape table_extents(const View& table, const char* name) {
    require(table.dtype == DType::kFloat32, "`{}` must be float32, and is {}", name, table.dtype);
    const int first = is_sequence(table.layout) ? 1 : 0, rank = table.rank() - first;
    require(rank == 2 || (rank == 3 && table.shape[first + 2] == 1),
            "`{}` must have a height and a width, and has shape {}", name, table.shape);
    return {table.shape[first], table.shape[first + 1]};
  }
};

const auto registered = register_warp<Remap>("experimental__Remap");

}  // namespace
}  // namespace headrace
