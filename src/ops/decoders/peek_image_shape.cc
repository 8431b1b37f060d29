// peek_image_shape: a picture's size, from its header alone.
#include "core/convert.h"
#include "op/op.h"
#include "ops/decoders/decoder_options.h"

namespace headrace {
namespace {

struct PeekImageShape {
  DType dtype = DType::kInt64;

  static void describe(Schema<PeekImageShape>& s) {
    s.doc("Gives the height, width and stored channels of pictures without decoding them.");
    s.schema().is_decoder = true;
    s.input("encoded", "The bytes of a JPEG or PNG file.");
    s.arg(&PeekImageShape::dtype, "dtype", DType::kInt64,
          "Type of the three numbers: any of 32 or 64 bits.");
    s.renamed("type", "dtype");
  }

  void init(const Node& /*node*/) const {
    require(size_of(dtype) >= 4, "`dtype` must have 32 or 64 bits to hold any size, and is {}",
            dtype);
  }

  void run(Sample& sample) const {
    const codecs::ImageInfo info = probe_input(sample);
    const View& out = sample.allocate_output(0, {3}, dtype);
    visit_dtype(dtype, [&]<class T>(T) {
      T* next = out.as<T>();
      for (const int extent : {info.height, info.width, info.channels}) {
        *next++ = convert<T>(extent);
      }
    });
  }
};

const auto registered = register_op<PeekImageShape>("PeekImageShape");

}  // namespace
}  // namespace headrace
