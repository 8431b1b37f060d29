// decoders.image_slice, plain and experimental: decodes a window given by its corners.
#include "op/op.h"
#include "ops/decoders/decode_box.h"
#include "ops/tensor/slice_window.h"

namespace headrace {
namespace {

template <class Options>
struct ImageSlice {
  Options options;
  SliceWindow window;

  static void describe(Schema<ImageSlice>& s) {
    s.doc("Decodes a window that is given as for `slice`, and skips what it can of the rest.");
    if (!Options::kExperimental) s.alias("ImageDecoderSlice");
    s.include(&ImageSlice::options);
    s.include(&ImageSlice::window);
  }

  codecs::DecodeParams plan(Sample& sample) const { return decode_box(sample, options, window); }
};

const auto registered = register_op<ImageSlice<DecoderOptions>>("decoders__ImageSlice");
const auto experimental_image_slice =
    register_op<ImageSlice<ExperimentalDecoderOptions>>("experimental__decoders__ImageSlice");

}  // namespace
}  // namespace headrace
