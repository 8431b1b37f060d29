// decoders.image: decodes whole pictures.
#include "op/op.h"
#include "ops/decoders/decoder_options.h"

namespace headrace {
namespace {

struct DecodeImage {
  DecoderOptions options;

  static void describe(Schema<DecodeImage>& s) {
    s.doc("Decodes pictures to uint8 HWC. EXIF orientation is not applied.");
    s.alias("ImageDecoder");
    s.include(&DecodeImage::options);

    constexpr const char* kNoCache = "No effect: decoded pictures are never cached.";
    s.hint("cache_batch_copy", true, kNoCache);
    s.hint("cache_debug", false, kNoCache);
    s.hint("cache_size", 0, kNoCache);
    s.hint("cache_threshold", 0, kNoCache);
    s.hint("cache_type", std::string(), kNoCache);
  }

  codecs::DecodeParams plan(Sample& sample) const {
    const codecs::ImageInfo info = probe_input(sample);
    return options.plan(sample, info, {0, 0, info.height, info.width});
  }
};

const auto registered = register_op<DecodeImage>("decoders__Image");

}  // namespace
}  // namespace headrace
