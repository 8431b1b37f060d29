// decoders.image_crop: decodes a window of a given size.
#include "op/op.h"
#include "ops/decoders/decode_box.h"
#include "ops/image/crop_window.h"

namespace headrace {
namespace {

struct ImageCrop {
  DecoderOptions options;
  CropWindow window;

  static void describe(Schema<ImageCrop>& s) {
    s.doc("Decodes a window of a given size, and skips what it can of the rest of the picture.");
    s.alias("ImageDecoderCrop");
    s.include(&ImageCrop::options);
    s.include(&ImageCrop::window);
  }

  codecs::DecodeParams plan(Sample& sample) const { return decode_box(sample, options, window); }
};

const auto registered = register_op<ImageCrop>("decoders__ImageCrop");

}  // namespace
}  // namespace headrace
