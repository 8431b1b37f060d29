// JpegCompressionDistortion: gives images the flaws of JPEG compression.
#include <algorithm>

#include "codecs/jpeg/distortion/distortion.h"
#include "op/op.h"

namespace headrace {
namespace {

struct JpegCompressionDistortion {
  PerFrame<int> quality;

  static void describe(Schema<JpegCompressionDistortion>& s) {
    s.doc(
        "Gives what saving an image with libjpeg, with chroma at half size, and loading it would "
        "give.");
    s.input("input", "RGB images or videos of uint8.").layouts("HWC", "FHWC");
    s.arg(&JpegCompressionDistortion::quality, "quality", 50,
          "From 1, the coarsest, to 100. Other values are brought into that range.");
  }

  Slices<codecs::JpegQuality> plan(Sample& sample) const {
    const Tensor& input = sample.input(0);
    const Layout layout = sample.layout(0);
    if (input.dtype != DType::kUint8) {
      fail(ErrorKind::kType, "the input must be uint8, got {}", input.dtype);
    }
    const int rows = layout.find('H');
    require(input.shape[rows + 2] == 3, "the input must have 3 channels, got shape {}",
            input.shape);
    require(std::max(input.shape[rows], input.shape[rows + 1]) <= codecs::kLongestJpegSide,
            "a JPEG is at most {} pixels high and wide, got shape {}", codecs::kLongestJpegSide,
            input.shape);
    sample.set_output(0, input.shape, input.dtype, layout);
    return plan_frames(input.shape, layout, [&](Frame frame) {
      return codecs::JpegQuality{std::clamp(quality(sample, frame), 1, 100)};
    });
  }
};

const auto registered = register_op<JpegCompressionDistortion, codecs::JpegQuality>(
    "JpegCompressionDistortion", codecs::distort_as_jpeg,
    HEADRACE_IF_CUDA(codecs::distort_as_jpeg_batch));

}  // namespace
}  // namespace headrace
