#include "codecs/audio/container.h"

#include <numeric>
#include <optional>

#include "codecs/common/bytes.h"
#include "core/error.h"

namespace headrace::codecs {
namespace {

// What programs put for a size when they write to a pipe: all ones, or just about 2 GiB.
bool is_placeholder(uint64_t size) {
  return size == 0xFFFFFFFF || (size >= 0x7FFFE000 && size <= 0x80000000);
}

void check_wav(std::span<const uint8_t> file) {
  const auto order = has_text_at(file, 0, "RIFX") ? std::endian::big : std::endian::little;
  std::optional<uint64_t> long_size;  // RF64 keeps the size of the data in a chunk of its own
  for (size_t at = 12;;) {
    const uint64_t size = read_number(file, at + 4, 4, order);
    const size_t body = at + 8, rest = file.size() - body;
    if (has_text_at(file, at, "data")) {
      const uint64_t claimed = long_size.value_or(is_placeholder(size) ? rest : size);
      require(claimed <= rest, "the WAV is cut short: it claims {} bytes of audio and has {}",
              claimed, rest);
      require(claimed > 0 || rest == 0 || read_number(file, 4, 4, order) > at,
              "the WAV was left unfinished: its header claims no audio, but {} bytes follow", rest);
      return;
    }
    if (has_text_at(file, at, "ds64")) long_size = read_number(file, body + 8, 8);
    at = body + size;
    // Chunks are padded to an even size, but not by every writer.
    if (size % 2 != 0 && !has_text_at(file, at, "data") && !has_text_at(file, at, "fmt ")) ++at;
  }
}

void check_ogg(std::span<const uint8_t> file) {
  constexpr size_t kFlags = 5, kSegmentCount = 26, kSegmentSizes = 27;
  constexpr uint8_t kFirstPage = 2, kLastPage = 4;
  bool ended = false;
  for (auto rest = file; has_text_at(rest, 0, "OggS");) {
    require(rest.size() >= kSegmentSizes && rest.size() >= kSegmentSizes + rest[kSegmentCount],
            "the Ogg file is cut short");
    const auto sizes = rest.subspan(kSegmentSizes, rest[kSegmentCount]);
    const size_t size = std::accumulate(sizes.begin(), sizes.end(), kSegmentSizes + sizes.size());
    require(size <= rest.size(), "the Ogg file is cut short");
    require(!ended || (rest[kFlags] & kFirstPage) == 0,
            "Ogg files with several audio streams one after another are not supported");
    ended = (rest[kFlags] & kLastPage) != 0;
    rest = rest.subspan(size);
  }
  require(ended, "the Ogg file is damaged or cut short: its last page is missing");
}

}  // namespace

void check_audio_container(std::span<const uint8_t> file) {
  const auto starts_with = [&](std::string_view text) { return has_text_at(file, 0, text); };
  if (starts_with("OggS")) {
    check_ogg(file);
  } else if ((starts_with("RIFF") || starts_with("RIFX") || starts_with("RF64")) &&
             (file.size() < 12 || has_text_at(file, 8, "WAVE"))) {
    check_wav(file);
  }
}

}  // namespace headrace::codecs
