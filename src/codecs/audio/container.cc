#include "codecs/audio/container.h"

#include <numeric>
#include <optional>

#include "codecs/common/bytes.h"
#include "core/error.h"

namespace headrace::codecs {
namespace {

bool has_text(const AudioBytes& file, size_t at, std::string_view text) {
  return has_text_at(file.view(at, text.size()), 0, text);
}

uint64_t number(const AudioBytes& file, size_t at, size_t size,
                std::endian order = std::endian::little) {
  return read_number(file.view(at, size), 0, size, order);
}

AudioBytes without_id3_tags(AudioBytes file) {
  constexpr size_t kHeader = 10;
  constexpr uint8_t kHasFooter = 0x10;
  while (has_text(file, 0, "ID3") && file.size() >= kHeader) {
    const auto header = file.view(0, kHeader);
    size_t size = 0;
    for (const uint8_t byte : header.last(4)) size = size << 7 | (byte & 0x7F);
    file = file.part(kHeader + size + ((header[5] & kHasFooter) != 0 ? kHeader : 0));
  }
  return file;
}

// What programs put for a size when they write to a pipe: all ones, just about 2 GiB, or a round
// number from a billion up.
bool is_placeholder(uint64_t size) {
  const bool is_round = size >= 1'000'000'000 && (size % 100'000'000 == 0 || size % (1 << 28) == 0);
  return is_round || size >= 0xFFFFFF00 || (size >= 0x7FFF0000 && size <= 0x80000000);
}

AudioContent wav_content(const AudioBytes& file) {
  constexpr uint64_t kMpeg = 0x50, kMpegLayer3 = 0x55;
  const auto order = has_text(file, 0, "RIFX") ? std::endian::big : std::endian::little;
  std::optional<uint64_t> long_size;  // RF64 keeps the size of the data in a chunk of its own
  uint64_t coding = 0;
  for (size_t at = 12;;) {
    const uint64_t size = number(file, at + 4, 4, order);
    const size_t body = at + 8, rest = file.size() - body;
    if (has_text(file, at, "data")) {
      const uint64_t claimed =
          long_size.value_or(size > rest && is_placeholder(size) ? rest : size);
      require(claimed <= rest, "the WAV is cut short: it claims {} bytes of audio and has {}",
              claimed, rest);
      require(claimed > 0 || rest == 0 || number(file, 4, 4, order) > at,
              "the WAV was left unfinished: its header claims no audio, but {} bytes follow", rest);
      if (coding == kMpeg || coding == kMpegLayer3) return {file.part(body, claimed), true};
      return {file};
    }
    if (has_text(file, at, "fmt ")) coding = number(file, body, 2, order);
    if (has_text(file, at, "ds64")) long_size = number(file, body + 8, 8);
    at = body + size;
    // Chunks are padded to an even size, but not by every writer.
    if (size % 2 != 0 && !has_text(file, at, "data") && !has_text(file, at, "fmt ")) ++at;
  }
}

void check_flac(const AudioBytes& file) {
  const uint64_t bits = (number(file, 20, 2, std::endian::big) >> 4 & 31) + 1;
  require(bits == 8 || bits == 16 || bits == 24,
          "FLAC of {} bits is not supported; convert the file to 16 or 24 bits", bits);
}

void check_ogg(const AudioBytes& file) {
  constexpr size_t kFlags = 5, kSegmentCount = 26, kSegmentSizes = 27;
  constexpr uint8_t kFirstPage = 2, kLastPage = 4;
  require(!has_text(file, kSegmentSizes + 1, "\177FLAC"),
          "FLAC inside Ogg is not supported; convert the file to plain FLAC");
  bool ended = false;
  for (size_t at = 0; has_text(file, at, "OggS");) {
    const auto page = file.view(at, kSegmentSizes + UINT8_MAX);
    require(page.size() >= kSegmentSizes && page.size() >= kSegmentSizes + page[kSegmentCount],
            "the Ogg file is cut short");
    const auto sizes = page.subspan(kSegmentSizes, page[kSegmentCount]);
    at += std::accumulate(sizes.begin(), sizes.end(), kSegmentSizes + sizes.size());
    require(at <= file.size(), "the Ogg file is cut short");
    require(!ended || (page[kFlags] & kFirstPage) == 0,
            "Ogg files with several audio streams one after another are not supported");
    ended = (page[kFlags] & kLastPage) != 0;
  }
  require(ended, "the Ogg file is damaged or cut short: its last page is missing");
}

}  // namespace

AudioContent find_audio(const AudioBytes& file) {
  const AudioBytes rest = without_id3_tags(file);
  const auto starts_with = [&](std::string_view text) { return has_text(rest, 0, text); };
  if ((starts_with("RIFF") || starts_with("RIFX") || starts_with("RF64")) &&
      (rest.size() < 12 || has_text(rest, 8, "WAVE"))) {
    return wav_content(rest);
  }
  if (starts_with("OggS")) check_ogg(rest);
  if (starts_with("fLaC")) check_flac(rest);

  const uint64_t start = rest.size() < 4 ? 0 : number(rest, 0, 4, std::endian::big);
  const bool has_sync = start >> 21 == 0x7FF, has_layer = (start >> 17 & 3) != 0;
  require(!has_text(rest, 4, "ftyp") && (!has_sync || has_layer),
          "M4A and AAC files are not supported; convert the file to FLAC");
  // Taggers may leave padding between their tag and the first frame.
  const bool is_padded = start == 0 && rest.size() >= 4 && rest.size() < file.size();
  return {rest, has_sync || is_padded};
}

}  // namespace headrace::codecs
