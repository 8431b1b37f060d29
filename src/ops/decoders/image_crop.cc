// decoders.image_crop, plain and experimental: decodes a window of a given size.
#include "op/op.h"
#include "ops/decoders/decode_box.h"
#include "ops/image/crop_window.h"

namespace headrace {
namespace {

template <class Options>
struct ImageCrop {
  Options options;
  CropWindow window;

  static void describe(Schema<ImageCrop>& s) {
    s.doc("Decodes a window of a given size, and skips what it can of the rest of the image.");
    if (!Options::kExperimental) s.alias("ImageDecoderCrop");
    s.include(&ImageCrop::options);
    s.include(&ImageCrop::window);
  }

  codecs::DecodeParams plan(Sample& sample) const { return decode_box(sample, options, window); }
};

const auto registered = register_op<ImageCrop<DecoderOptions>>("decoders__ImageCrop");
const auto experimental_image_crop =
    register_op<ImageCrop<ExperimentalDecoderOptions>>("experimental__decoders__ImageCrop");

}  // namespace
}  // namespace headrace
