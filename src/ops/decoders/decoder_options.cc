#include "ops/decoders/decoder_options.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <utility>

#include "core/ascii.h"
#include "core/dali_version.h"
#include "core/warning.h"
#include "ops/decoders/encoded_input.h"

namespace headrace {
namespace {

constexpr const char* kUprightDoc =
    "Turns and mirrors the image as its EXIF or TIFF tag says, before any window is placed.";

// DALI 2.1's variable, which it reads whenever a decoder is made.
uint64_t max_image_size() {
  const char* found = std::getenv("DALI_MAX_IMAGE_SIZE");
  if (found == nullptr || *found == '\0') return 0;
  if (const auto bytes = parse_number<uint64_t>(found)) return *bytes;
  fail(ErrorKind::kValue, "DALI_MAX_IMAGE_SIZE must be a whole number of bytes, but is \"{}\"",
       found);
}

}  // namespace

bool leaves_orientation_open(const Node& node) {
  return !node.has_argument("adjust_orientation") && !chosen_dali_version();
}

void warn_of_orientation(const Sample& sample) {
  static std::atomic<bool> has_warned = false;
  if (has_warned.exchange(true)) return;
  const auto& source = sample.input(0).source_info;
  warn(fmt::format(
      "{} has an orientation tag, which is not applied, as in DALI 1.53. DALI 2.2 and later turn "
      "such images upright. Choose with `adjust_orientation`, with `headrace run --dali-version "
      "2.4` or with HEADRACE_DALI_VERSION",
      source ? fmt::format("\"{}\"", *source) : "an image"));
}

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
  s.arg(&DecoderOptions::adjust_orientation, "adjust_orientation", false, kUprightDoc).doc +=
      " True by default if DALI 2.4 is chosen.";
  s.arg(&DecoderOptions::dtype, "dtype", DType::kUint8,
        "Type of the result. White is its greatest value, or 1 for FLOAT and FLOAT16. Any but "
        "UINT8 is made from all the bits of a 16-bit file.");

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
  s.init(&DecoderOptions::init);
}

void DecoderOptions::init(const Node& node) {
  if (dtype == DType::kBool || size_of(dtype) == 0 || size_of(dtype) > 4) {
    fail(ErrorKind::kValue, "`dtype` must be a number of up to 32 bits, and is {}", dtype);
  }
  warns = !adjust_orientation && leaves_orientation_open(node);
  takes_floats = node.has_argument("dtype");
  most_bytes = max_image_size();
}

codecs::DecodeParams DecoderOptions::whole_image(const Sample& sample) const {
  const codecs::ImageInfo info = codecs::probe_image(encoded_input(sample));
  require(takes_floats || !is_floating(info.dtype),
          "the image has floating-point samples, which bytes may not hold; give a `dtype`");
  const uint64_t bytes = static_cast<uint64_t>(info.height) * info.width *
                         codecs::output_channels(info, output_type) * size_of(dtype);
  require(most_bytes == 0 || bytes <= most_bytes,
          "the decoded image has {} bytes, over the {} of DALI_MAX_IMAGE_SIZE", bytes, most_bytes);
  if (warns && info.orientation != codecs::Orientation()) warn_of_orientation(sample);

  codecs::Window window{0, 0, info.height, info.width};
  if (adjust_orientation && info.orientation.transpose) std::swap(window.height, window.width);
  return {info, window, output_type, use_fast_idct, dtype, adjust_orientation};
}

void ExperimentalDecoderOptions::describe(Schema<ExperimentalDecoderOptions>& s) {
  s.include(&ExperimentalDecoderOptions::common);
  ArgInfo& upright = *std::ranges::find(s.schema().arguments, "adjust_orientation", &ArgInfo::name);
  upright.default_value = true;
  upright.doc = kUprightDoc;
  s.init(&ExperimentalDecoderOptions::init);
}

codecs::DecodeParams declare_image(Sample& sample, const codecs::DecodeParams& params) {
  const int channels = codecs::output_channels(params.info, params.type);
  sample.set_output(0, {params.window.height, params.window.width, channels}, params.dtype, "HWC");
  return params;
}

}  // namespace headrace
