// Whatever our JPEG decoder takes, libjpeg decodes too, and to the same bytes.
#include <array>
#include <cstdint>
#include <cstdlib>
#include <vector>

#include "codecs/jpeg/cpu/decoder.h"
#include "codecs/jpeg/decoder.h"
#include "core/error.h"

using namespace headrace;
using namespace headrace::codecs;

namespace {

constexpr size_t kChoices = 5;
constexpr int64_t kMostPixels = 1 << 20;

// The first bytes of an input choose the window and the type, and the file follows.
DecodeParams choose_params(Bytes choices, const ImageInfo& info) {
  constexpr std::array kTypes = {ImageType::kRgb, ImageType::kBgr, ImageType::kGray,
                                 ImageType::kYCbCr, ImageType::kAny};
  const int y = choices[0] * info.height / 256, x = choices[1] * info.width / 256;
  const int height = 1 + choices[2] * (info.height - y - 1) / 255;
  const int width = 1 + choices[3] * (info.width - x - 1) / 255;
  return {info, {y, x, height, width}, kTypes[choices[4] % kTypes.size()]};
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size < kChoices) return 0;
  const Bytes file(data + kChoices, size - kChoices);
  ImageInfo info;
  try {
    info = probe_jpeg(file);
  } catch (const Error&) {
    return 0;
  }
  if (int64_t{info.height} * info.width > kMostPixels) return 0;

  const DecodeParams params = choose_params({data, kChoices}, info);
  const Window& window = params.window;
  std::vector<uint8_t> ours(window.height * window.width * output_channels(info, params.type));
  if (!jpeg_cpu::try_decode(file, params, ours.data(), 0)) return 0;

  std::vector<uint8_t> theirs(ours.size());
  decode_with_libjpeg(file, params, theirs.data());  // an error is a finding too
  if (ours != theirs) std::abort();
  return 0;
}
