// decoders.image, plain and experimental: decodes whole images.
#include "op/op.h"
#include "ops/decoders/decoder_options.h"

namespace headrace {
namespace {

template <class Options>
struct DecodeImage {
  Options options;

  static void describe(Schema<DecodeImage>& s) {
    s.doc(Options::kExperimental ? "Decodes images to HWC, and by default turns them upright."
                                 : "Decodes images to HWC.");
    if (!Options::kExperimental) s.alias("ImageDecoder");
    s.include(&DecodeImage::options);

    constexpr const char* kNoCache = "No effect: decoded images are never cached.";
    s.hint("cache_batch_copy", true, kNoCache);
    s.hint("cache_debug", false, kNoCache);
    s.hint("cache_size", 0, kNoCache);
    s.hint("cache_threshold", 0, kNoCache);
    s.hint("cache_type", std::string(), kNoCache);
  }

  codecs::DecodeParams plan(Sample& sample) const {
    return declare_image(sample, options.whole_image(sample));
  }
};

const auto registered = register_op<DecodeImage<DecoderOptions>>("decoders__Image");
const auto experimental_image =
    register_op<DecodeImage<ExperimentalDecoderOptions>>("experimental__decoders__Image");

}  // namespace
}  // namespace headrace
