// Containers and packets are refused, or are taken apart within their bounds.
#include <cstdlib>
#include <vector>

#include "codecs/video/bitstream.h"
#include "codecs/video/clip.h"
#include "core/error.h"

using namespace headrace;
using namespace headrace::codecs::video;
using codecs::Bytes;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  setenv("HEADRACE_MAX_PIXELS", "100000", 1);
  const Bytes file(data, size), header = file.first(size / 2), packet = file.subspan(size / 2);
  for (const Codec codec : {Codec::kH264, Codec::kHevc, Codec::kMpeg4}) {
    try {
      if (Bitstream::header_in(codec, file).size() > size) std::abort();
      const Bitstream bitstream(codec, header);
      std::vector<uint8_t> written;
      bitstream.write_header(written);
      bitstream.write_packet(packet, written);
      bitstream.traits_of(packet);
    } catch (const Error&) {
      continue;
    }
  }
  try {
    const Index index = Index::of(file);
    const std::vector<int> frames{index.size() - 1, kPadding, index.size() / 2};
    const std::vector<uint8_t> bytes = cut_clip(file, index, frames, {});
    const Clip clip(bytes);
    std::vector<uint8_t> pixels(clip.shape().volume());
    decode_clip(clip, pixels.data());
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
