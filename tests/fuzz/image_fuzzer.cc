// Our parsers of BMP, PNM and EXIF, and our use of the other formats' libraries, give an error or
// an image, and a window of that image is a crop of it.
#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <vector>

#include "codecs/image.h"
#include "core/error.h"

using namespace headrace;
using namespace headrace::codecs;

namespace {

constexpr int64_t kMostSamples = 1 << 18;

std::vector<uint8_t> decode(Bytes file, const DecodeParams& params) {
  std::vector<uint8_t> pixels(params.window.height * params.window.width *
                              output_channels(params.info, params.type) * size_of(params.dtype));
  decode_image(file, params, pixels.data());
  return pixels;
}

// The file's size makes the choices, so that any image is a seed as it is.
DecodeParams choose_params(const ImageInfo& info, size_t choice) {
  constexpr std::array kTypes = {ImageType::kRgb, ImageType::kBgr, ImageType::kGray,
                                 ImageType::kYCbCr, ImageType::kAny};
  const bool turned = info.orientation.transpose;
  return {.info = info,
          .window = {0, 0, turned ? info.width : info.height, turned ? info.height : info.width},
          .type = kTypes[choice % kTypes.size()],
          .dtype = choice % 2 == 0 ? DType::kUint8 : DType::kUint16,
          .upright = true};
}

void check_last_row(Bytes file, DecodeParams params, const std::vector<uint8_t>& whole) {
  const Window all = params.window;
  params.window = {all.height - 1, all.width / 2, 1, all.width - all.width / 2};
  const std::vector<uint8_t> part = decode(file, params);
  // What a library makes of damaged data may depend on the window.
  const bool is_ours =
      params.info.format == ImageFormat::kBmp || params.info.format == ImageFormat::kPnm;
  if (is_ours && !std::equal(part.rbegin(), part.rend(), whole.rbegin())) std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const Bytes file(data, size);
  read_exif_orientation(file);
  try {
    const ImageInfo info = probe_image(file);
    if (int64_t{info.height} * info.width * info.channels > kMostSamples) return 0;
    const DecodeParams params = choose_params(info, size);
    check_last_row(file, params, decode(file, params));
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kInternal) throw;
  }
  return 0;
}
