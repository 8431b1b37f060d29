// decoders.image_random_crop, plain and experimental: decodes only a random window of each image.
#include "op/op.h"
#include "ops/decoders/decoder_options.h"
#include "ops/image/random_window.h"

namespace headrace {
namespace {

template <class Options>
struct DecodeRandomCrop {
  Options options;
  RandomWindow window;

  static void describe(Schema<DecodeRandomCrop>& s) {
    s.doc("Decodes a window of random place, area and aspect ratio.");
    if (!Options::kExperimental) s.alias("ImageDecoderRandomCrop");
    s.include(&DecodeRandomCrop::options);
    s.include(&DecodeRandomCrop::window);
  }

  codecs::DecodeParams plan(Sample& sample) const {
    codecs::DecodeParams params = options.whole_image(sample);
    params.window = window.draw(sample.random(), params.window.height, params.window.width);
    return declare_image(sample, params);
  }
};

const auto registered = register_op<DecodeRandomCrop<DecoderOptions>>("decoders__ImageRandomCrop");
const auto experimental_image_random_crop =
    register_op<DecodeRandomCrop<ExperimentalDecoderOptions>>(
        "experimental__decoders__ImageRandomCrop");

}  // namespace
}  // namespace headrace
