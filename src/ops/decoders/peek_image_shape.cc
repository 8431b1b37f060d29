// peek_image_shape, plain and experimental: an image's size, from its header alone.
#include "core/convert.h"
#include "op/op.h"
#include "ops/decoders/decoder_options.h"
#include "ops/decoders/encoded_input.h"

namespace headrace {
namespace {

template <bool kExperimental>
struct PeekImageShape {
  DType dtype = DType::kInt64;
  bool adjust_orientation = false;
  ImageType image_type = ImageType::kAny;

  bool warns = false;

  static void describe(Schema<PeekImageShape>& s) {
    s.doc(kExperimental
              ? "Gives the shape that `experimental.decoders.image` would, without decoding."
              : "Gives the height, width and channels of images without decoding them. By default "
                "they are as stored, but if DALI 2.4 is chosen, upright and in RGB.");
    s.schema().is_decoder = true;
    s.input("encoded", kEncodedImage);
    s.types([](Types& t) {
      check_encoded_input(t);
      t.output(0) = EdgeType::plain(t.argument<DType>("dtype"), 1);
    });
    s.arg(&PeekImageShape::dtype, "dtype", DType::kInt64,
          "Type of the three numbers: any of 32 or 64 bits.");
    s.renamed("type", "dtype");
    s.arg(&PeekImageShape::adjust_orientation, "adjust_orientation", kExperimental,
          "Swaps height and width where the image's EXIF or TIFF tag turns it on its side.");
    s.arg(&PeekImageShape::image_type, "image_type",
          kExperimental ? ImageType::kRgb : ImageType::kAny,
          "The colour space, which decides the number of channels.");
    s.init(&PeekImageShape::init);
  }

  void init(const Node& node) {
    require(size_of(dtype) >= 4, "`dtype` must have 32 or 64 bits to hold any size, and is {}",
            dtype);
    warns = !adjust_orientation && leaves_orientation_open(node);
  }

  void run(Sample& sample) const {
    const codecs::ImageInfo info = codecs::probe_image(encoded_input(sample));
    Shape shape{info.height, info.width, codecs::output_channels(info, image_type)};
    if (info.orientation.transpose && adjust_orientation) std::swap(shape[0], shape[1]);
    if (info.orientation.transpose && warns) warn_of_orientation(sample);

    const View& out = sample.allocate_output(0, {shape.rank()}, dtype);
    visit_dtype(dtype, [&]<class T>(T) {
      T* next = out.as<T>();
      for (const int64_t extent : shape) *next++ = convert<T>(extent);
    });
  }
};

const auto registered = register_op<PeekImageShape<false>>("PeekImageShape");
const auto experimental_peek_image_shape =
    register_op<PeekImageShape<true>>("experimental__PeekImageShape");

}  // namespace
}  // namespace headrace
