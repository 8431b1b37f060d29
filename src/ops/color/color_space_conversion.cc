// ColorSpaceConversion: between RGB, BGR, YCbCr and grey.
#include "ops/color/color_map.h"
#include "ops/color/matrix_operator.h"

namespace headrace {
namespace {

int channels_of(ImageType type) { return type == ImageType::kGray ? 1 : 3; }

// BT.601.
ColorMap map_from_rgb(ImageType type) {
  switch (type) {
    case ImageType::kBgr: return ColorMap::swapping_red_and_blue();
    // With these 15-bit weights float arithmetic is exact, and gives OpenCV's bytes.
    case ImageType::kGray: return {{{9798 / 32768., 19235 / 32768., 3735 / 32768.}}};
    case ImageType::kYCbCr:
      return {{{65.481 / 255, 128.553 / 255, 24.966 / 255},
               {-37.79684 / 255, -74.20316 / 255, 112. / 255},
               {112. / 255, -93.78602 / 255, -18.21398 / 255}},
              {16, 128, 128}};
    default: return {};
  }
}

ColorMap map_between(ImageType from, ImageType to) {
  if (from == to) return {};
  if (from == ImageType::kYCbCr && to == ImageType::kGray) {
    return {{{255. / 219, 0, 0}}, {-16 * 255. / 219}};
  }
  const ColorMap to_rgb =
      from == ImageType::kGray ? ColorMap{{{1}, {1}, {1}}} : map_from_rgb(from).inverse();
  return to_rgb.then(map_from_rgb(to));
}

struct ColorSpaceConversion {
  ImageType from = ImageType::kRgb, to = ImageType::kRgb;
  kernels::PointMatrix matrix;

  static void describe(Schema<ColorSpaceConversion>& s) {
    s.doc(
        "Converts between RGB, BGR, GRAY and YCbCr. YCbCr is BT.601 in studio range, with luma "
        "from 16 to 235.");
    s.input("input", "Images, videos or volumes of uint8.").layouts("HWC", "FHWC", "DHWC", "FDHWC");
    s.required(&ColorSpaceConversion::from, "image_type", "Colour space of the input.");
    s.required(&ColorSpaceConversion::to, "output_type", "Colour space of the output.");
    s.init(&ColorSpaceConversion::init);
  }

  void init(const Node& /*node*/) {
    require(from != ImageType::kAny && to != ImageType::kAny,
            "`image_type` and `output_type` must be RGB, BGR, GRAY or YCbCr, not ANY_DATA");
    matrix = map_between(from, to).matrix(channels_of(to), channels_of(from));
  }

  kernels::PointMatrix plan(Sample& sample) const {
    const Tensor& input = sample.input(0);
    const Layout layout = sample.layout(0);
    if (input.dtype != DType::kUint8) {
      fail(ErrorKind::kType, "the input must be uint8, got {}", input.dtype);
    }
    Shape shape = input.shape;
    int64_t& channels = shape[shape.rank() - 1];
    require(channels == matrix.inputs, "`image_type` has {} channel{}, but the input has shape {}",
            matrix.inputs, matrix.inputs == 1 ? "" : "s", input.shape);
    channels = matrix.outputs;
    sample.set_output(0, shape, input.dtype, layout);
    return matrix;
  }
};

const auto registered = register_matrix_op<ColorSpaceConversion>("ColorSpaceConversion");

}  // namespace
}  // namespace headrace
