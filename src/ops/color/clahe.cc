// Clahe: equalises the histogram of each part of an image, with a limit on the gain in contrast.
#include "kernels/color/clahe.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "op/op.h"

namespace headrace {
namespace {

struct Clahe {
  static constexpr int64_t kMostTiles = 1 << 16;

  int tiles_x, tiles_y, bins;
  float clip_limit;
  bool luma_only;

  static void describe(Schema<Clahe>& s) {
    s.doc(
        "Raises local contrast by contrast-limited adaptive histogram equalisation (CLAHE). Both "
        "devices give the bytes of OpenCV's `createCLAHE(clip_limit, (tiles_x, tiles_y))`.");
    s.input("images", "Grey or RGB images or videos of uint8.").layouts("HWC", "FHWC");
    s.types(like_input);
    s.required(&Clahe::tiles_x, "tiles_x", "How many tiles lie across the image; often 8.");
    s.required(&Clahe::tiles_y, "tiles_y", "How many tiles lie down the image.");
    s.required(&Clahe::clip_limit, "clip_limit",
               "No bin of a tile's histogram counts for more than this many times the average; "
               "often 2. With 0 or less there is no limit.");
    s.arg(&Clahe::bins, "bins", 256,
          "The bins of a histogram, a power of two. More than 256 are the same as 256.");
    s.arg(&Clahe::luma_only, "luma_only", true,
          "Changes only the lightness of RGB images, which is L of CIE Lab. Otherwise each channel "
          "is equalised by itself.");
    s.init(&Clahe::init);
  }

  void init(const Node& /*node*/) {
    if (tiles_x < 1 || tiles_y < 1 || int64_t{tiles_x} * tiles_y > kMostTiles) {
      fail(ErrorKind::kValue,
           "`tiles_x` and `tiles_y` must be positive and make at most {} tiles, got {} and {}",
           kMostTiles, tiles_x, tiles_y);
    }
    if (bins < 1 || !std::has_single_bit(static_cast<unsigned>(bins))) {
      fail(ErrorKind::kValue, "`bins` must be a power of two, got {}", bins);
    }
    if (std::isnan(clip_limit)) fail(ErrorKind::kValue, "`clip_limit` is not a number");
    bins = std::min(bins, kernels::kByteLevels);
  }

  Slices<kernels::ClaheParams> plan(Sample& sample) const {
    const Tensor& input = sample.input(0);
    const Layout layout = sample.layout(0);
    if (input.dtype != DType::kUint8) {
      fail(ErrorKind::kType, "the input must be uint8, got {}", input.dtype);
    }
    const int rows = layout.find('H');
    int64_t height = input.shape[rows], width = input.shape[rows + 1];
    const int64_t channels = input.shape[rows + 2];
    require(channels == 1 || channels == 3, "the input must have 1 or 3 channels, got shape {}",
            input.shape);
    // Unless both sides divide evenly, OpenCV adds to both.
    if (height % tiles_y != 0 || width % tiles_x != 0) {
      height += tiles_y - height % tiles_y;
      width += tiles_x - width % tiles_x;
    }
    require(std::max(height, width) <= 1 << 24 && height * width <= 1 << 29,
            "an image may have 2^24 pixels along an axis and 2^29 in all, got shape {}",
            input.shape);
    sample.set_output(0, input.shape, input.dtype, layout);

    kernels::ClaheParams params{tiles_x, tiles_y, static_cast<int>(width / tiles_x),
                                static_cast<int>(height / tiles_y), bins};
    const double area = static_cast<double>(params.tile_width) * params.tile_height;
    const double most = clip_limit > 0 ? std::min(clip_limit * area / bins, area) : area;
    params.most_in_bin = std::max(area > 0 ? static_cast<int>(most) : 0, 1);
    params.in_lab = luma_only && channels == 3;
    return {rows, {params}};
  }
};

const auto registered = register_op<Clahe, kernels::ClaheParams>(
    "Clahe", kernels::clahe, HEADRACE_IF_CUDA(kernels::clahe_batch));

}  // namespace
}  // namespace headrace
