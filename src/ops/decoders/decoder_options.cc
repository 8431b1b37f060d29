#include "ops/decoders/decoder_options.h"

namespace headrace {

codecs::ImageInfo probe_input(const Sample& sample) {
  const Tensor& file = sample.input(0);
  require(file.dtype == DType::kUint8 && file.rank() == 1,
          "the input must be the bytes of a file, as 1-D uint8, and is {} of shape {}", file.dtype,
          file.shape);
  return codecs::probe_image(file.raw());
}

void DecoderOptions::describe(Schema<DecoderOptions>& s) {
  s.schema().is_decoder = true;
  s.input("encoded", "The bytes of a JPEG or PNG file.").on(InputDevice::kHost);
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

codecs::DecodeParams DecoderOptions::plan(Sample& sample, const codecs::ImageInfo& info,
                                          const codecs::Window& window) const {
  const int channels = codecs::output_channels(info, output_type);
  sample.set_output(0, {window.height, window.width, channels}, DType::kUint8, "HWC");
  return {info, window, output_type, use_fast_idct};
}

}  // namespace headrace
