#include "ops/decoders/decoder_options.h"

#include <utility>

#include "ops/decoders/encoded_input.h"

namespace headrace {
namespace {

codecs::DecodeParams stored_image(const Sample& sample, const DecoderOptions& options) {
  const codecs::ImageInfo info = codecs::probe_image(encoded_input(sample));
  return {info, {0, 0, info.height, info.width}, options.output_type, options.use_fast_idct};
}

}  // namespace

void DecoderOptions::describe(Schema<DecoderOptions>& s) {
  s.schema().is_decoder = true;
  s.input("encoded", kEncodedImage).on(InputDevice::kHost);
  s.types([](Types& t) {
    check_encoded_input(t);
    t.output(0) = EdgeType::of(t.argument<DType>("dtype").value_or(DType::kUint8), "HWC");
  });
  s.arg(&DecoderOptions::output_type, "output_type", ImageType::kRgb,
        "Colour space of the result. ANY_DATA keeps the channels that the file has.");
  s.arg(&DecoderOptions::use_fast_idct, "use_fast_idct", false,
        "Trades a little accuracy for speed in JPEGs that are decoded on the CPU.");

  s.hint("jpeg_fancy_upsampling", false, "No effect: both devices always smooth JPEG chroma.");
  constexpr const char* kNoTuning = "No effect: this decoder needs no tuning.";
  s.hint("affine", true, kNoTuning);
  s.hint("device_memory_padding", int64_t{16} << 20, kNoTuning);
  s.hint("device_memory_padding_jpeg2k", int64_t{0}, kNoTuning);
  s.hint("host_memory_padding", int64_t{8} << 20, kNoTuning);
  s.hint("host_memory_padding_jpeg2k", int64_t{0}, kNoTuning);
  s.hint("hw_decoder_load", 0.65f, kNoTuning);
  s.hint("hybrid_huffman_threshold", int64_t{1'000'000}, kNoTuning);
  s.hint("memory_stats", false, kNoTuning);
  s.hint("preallocate_height_hint", 0, kNoTuning);
  s.hint("preallocate_width_hint", 0, kNoTuning);
  s.hint("split_stages", false, kNoTuning);
  s.hint("use_chunk_allocator", false, kNoTuning);
}

codecs::DecodeParams DecoderOptions::whole_image(const Sample& sample) const {
  const codecs::DecodeParams params = stored_image(sample, *this);
  require(!is_floating(params.info.dtype),
          "the image has floating-point samples, which bytes may not hold; use "
          "`experimental.decoders` and its `dtype`");
  return params;
}

void ExperimentalDecoderOptions::describe(Schema<ExperimentalDecoderOptions>& s) {
  s.include(&ExperimentalDecoderOptions::common);
  s.arg(&ExperimentalDecoderOptions::adjust_orientation, "adjust_orientation", true,
        "Turns and mirrors the image as its EXIF or TIFF tag says, before any window is placed.");
  s.arg(&ExperimentalDecoderOptions::dtype, "dtype", DType::kUint8,
        "Type of the result. White is its greatest value, or 1 for FLOAT and FLOAT16. Any but "
        "UINT8 is made from all the bits of a 16-bit file.");
  s.init(&ExperimentalDecoderOptions::init);
}

void ExperimentalDecoderOptions::init(const Node& /*node*/) const {
  if (dtype == DType::kBool || size_of(dtype) == 0 || size_of(dtype) > 4) {
    fail(ErrorKind::kValue, "`dtype` must be a number of up to 32 bits, and is {}", dtype);
  }
}

codecs::DecodeParams ExperimentalDecoderOptions::whole_image(const Sample& sample) const {
  codecs::DecodeParams params = stored_image(sample, common);
  params.dtype = dtype;
  params.upright = adjust_orientation;
  if (params.upright && params.info.orientation.transpose) {
    std::swap(params.window.height, params.window.width);
  }
  return params;
}

codecs::DecodeParams declare_image(Sample& sample, const codecs::DecodeParams& params) {
  const int channels = codecs::output_channels(params.info, params.type);
  sample.set_output(0, {params.window.height, params.window.width, channels}, params.dtype, "HWC");
  return params;
}

}  // namespace headrace
