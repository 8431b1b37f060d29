// decoders.image_random_crop: decodes only a random window of each picture.
#include "op/op.h"
#include "ops/decoders/decoder_options.h"
#include "ops/image/random_window.h"

namespace headrace {
namespace {

struct DecodeRandomCrop {
  DecoderOptions options;
  RandomWindow window;

  static void describe(Schema<DecodeRandomCrop>& s) {
    s.doc("Decodes a window of random place, area and aspect ratio to uint8 HWC.");
    s.alias("ImageDecoderRandomCrop");
    s.include(&DecodeRandomCrop::options);
    s.include(&DecodeRandomCrop::window);
  }

  codecs::DecodeParams plan(Sample& sample) const {
    const codecs::ImageInfo info = probe_input(sample);
    return options.plan(sample, info, window.draw(sample.random(), info.height, info.width));
  }
};

const auto registered = register_op<DecodeRandomCrop>("decoders__ImageRandomCrop");

}  // namespace
}  // namespace headrace
