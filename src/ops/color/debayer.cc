// Debayer: makes an image of a camera's colour mosaic.
#include "kernels/color/debayer.h"

#include <optional>
#include <string>
#include <vector>

#include "op/op.h"

namespace headrace {
namespace {

using kernels::Demosaic;

Demosaic demosaic_named(const std::string& name) {
  if (name == "bilinear_ocv") return Demosaic::kBilinear;
  if (name == "edgeaware_ocv") return Demosaic::kEdgeAware;
  if (name == "vng_ocv") return Demosaic::kGradients;
  if (name == "gray_ocv") return Demosaic::kGray;
  if (name == "default_npp") return Demosaic::kChroma;
  fail(ErrorKind::kValue,
       "`algorithm` must be bilinear_ocv, edgeaware_ocv, vng_ocv, gray_ocv or default_npp, got "
       "\"{}\"",
       name);
}

struct Debayer {
  static constexpr int64_t kMostSites = 1 << 30;

  PerFrame<std::vector<int>> blue_position;
  std::optional<std::string> algorithm;
  Demosaic method = Demosaic::kBilinear;

  static void describe(Schema<Debayer>& s) {
    s.doc("Turns a Bayer mosaic into an RGB image of the same type, with its channels last.");
    s.alias("experimental__Debayer");
    s.input("input", "Mosaics of uint8 or uint16, with one channel and an even height and width.")
        .layouts("HW", "HWC", "FHW", "FHWC");
    s.required(
        &Debayer::blue_position, "blue_position",
        "Row and column of blue in the 2x2 square that starts at row 1 and column 1, as "
        "OpenCV counts. So the mosaic's top left square is RGGB for (0, 0), GRBG for (0, 1), "
        "GBRG for (1, 0) and BGGR for (1, 1).");
    s.arg(
        &Debayer::algorithm, "algorithm",
        "\"bilinear_ocv\", the CPU's default, averages the nearest sites. \"edgeaware_ocv\" takes "
        "green along edges, which it finds in green; \"default_npp\", the GPU's default, finds "
        "them in red and blue. \"vng_ocv\" weighs eight gradients, for uint8 only. \"gray_ocv\" "
        "gives one channel of luma. All run on both devices.");
    s.init(&Debayer::init);
  }

  void init(const Node& node) {
    method = demosaic_named(
        algorithm.value_or(node.backend() == Backend::kCpu ? "bilinear_ocv" : "default_npp"));
  }

  Slices<kernels::DebayerParams> plan(Sample& sample) const {
    const Tensor& input = sample.input(0);
    const Layout layout = sample.layout(0);
    if (input.dtype != DType::kUint8 && input.dtype != DType::kUint16) {
      fail(ErrorKind::kType, "the input must be uint8 or uint16, got {}", input.dtype);
    }
    require(input.dtype == DType::kUint8 || method != Demosaic::kGradients,
            "vng_ocv takes only uint8, got {}", input.dtype);
    Shape shape = input.shape;
    if (!layout.contains('C')) shape.push_back(1);
    const int rows = layout.find('H');
    require(shape[rows + 2] == 1, "a mosaic has one channel, got shape {} with layout {}",
            input.shape, layout);
    require(shape[rows] % 2 == 0 && shape[rows + 1] % 2 == 0,
            "a mosaic has an even height and width, got shape {}", input.shape);
    require(shape[rows] * shape[rows + 1] <= kMostSites,
            "a mosaic may have {} sites at most, got shape {}", kMostSites, input.shape);
    shape[rows + 2] = method == Demosaic::kGray ? 1 : 3;
    sample.set_output(0, shape, input.dtype, is_sequence(layout) ? "FHWC" : "HWC");

    return plan_frames(shape, layout, [&](Frame frame) -> kernels::DebayerParams {
      const std::vector<int> blue = blue_position(sample, frame);
      require(blue.size() == 2, "`blue_position` must have 2 values, got {}", blue.size());
      require(((blue[0] | blue[1]) & ~1) == 0, "`blue_position` must hold 0 or 1, got ({}, {})",
              blue[0], blue[1]);
      return {method, 1 - blue[0], 1 - blue[1]};
    });
  }
};

const auto registered = register_op<Debayer, kernels::DebayerParams>(
    "Debayer", kernels::debayer, HEADRACE_IF_CUDA(kernels::debayer_batch));

}  // namespace
}  // namespace headrace
