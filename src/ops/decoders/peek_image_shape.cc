// peek_image_shape, plain and experimental: an image's size, from its header alone.
#include "core/convert.h"
#include "op/op.h"
#include "ops/decoders/decoder_options.h"
#include "ops/decoders/encoded_input.h"

namespace headrace {
namespace {

struct PeekImageShape {
  DType dtype = DType::kInt64;

  static void describe(Schema<PeekImageShape>& s) {
    s.doc("Gives the height, width and stored channels of images without decoding them.");
    s.schema().is_decoder = true;
    s.input("encoded", kEncodedImage);
    s.types([](Types& t) {
      check_encoded_input(t);
      t.output(0) = EdgeType::plain(t.argument<DType>("dtype"), 1);
    });
    s.arg(&PeekImageShape::dtype, "dtype", DType::kInt64,
          "Type of the three numbers: any of 32 or 64 bits.");
    s.renamed("type", "dtype");
    s.init(&PeekImageShape::init);
  }

  void init(const Node& /*node*/) const {
    require(size_of(dtype) >= 4, "`dtype` must have 32 or 64 bits to hold any size, and is {}",
            dtype);
  }

  void run(Sample& sample) const {
    const codecs::ImageInfo info = codecs::probe_image(encoded_input(sample));
    write(sample, {info.height, info.width, info.channels});
  }

  void write(Sample& sample, const Shape& shape) const {
    const View& out = sample.allocate_output(0, {shape.rank()}, dtype);
    visit_dtype(dtype, [&]<class T>(T) {
      T* next = out.as<T>();
      for (const int64_t extent : shape) *next++ = convert<T>(extent);
    });
  }
};

struct PeekDecodedShape {
  PeekImageShape common;
  bool adjust_orientation = true;
  ImageType image_type = ImageType::kRgb;

  static void describe(Schema<PeekDecodedShape>& s) {
    s.include(&PeekDecodedShape::common);
    s.doc("Gives the shape that `experimental.decoders.image` would, without decoding.");
    s.arg(&PeekDecodedShape::adjust_orientation, "adjust_orientation", true,
          "Swaps height and width where the image's EXIF or TIFF tag turns it on its side.");
    s.arg(&PeekDecodedShape::image_type, "image_type", ImageType::kRgb,
          "The colour space, which decides the number of channels.");
  }

  void run(Sample& sample) const {
    const codecs::ImageInfo info = codecs::probe_image(encoded_input(sample));
    Shape shape{info.height, info.width, codecs::output_channels(info, image_type)};
    if (adjust_orientation && info.orientation.transpose) std::swap(shape[0], shape[1]);
    common.write(sample, shape);
  }
};

const auto registered = register_op<PeekImageShape>("PeekImageShape");
const auto experimental_peek_image_shape =
    register_op<PeekDecodedShape>("experimental__PeekImageShape");

}  // namespace
}  // namespace headrace
