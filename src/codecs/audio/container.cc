#include "codecs/audio/container.h"

#include <numeric>
#include <optional>

#include "codecs/audio/tags.h"
#include "codecs/common/mp4_boxes.h"
#include "core/error.h"

namespace headrace::codecs {
namespace {

// What programs put for a size when they write to a pipe: all ones, just about 2 GiB, or a round
// number from a billion up.
bool is_placeholder(uint64_t size) {
  const bool is_round = size >= 1'000'000'000 && (size % 100'000'000 == 0 || size % (1 << 28) == 0);
  return is_round || size >= 0xFFFFFF00 || (size >= 0x7FFF0000 && size <= 0x80000000);
}

std::unique_ptr<AudioStream> open_wav(const FileBytes& file) {
  constexpr uint64_t kMpeg = 0x50, kMpegLayer3 = 0x55;
  const auto order = file.has_text(0, "RIFX") ? std::endian::big : std::endian::little;
  std::optional<uint64_t> long_size;  // RF64 keeps the size of the data in a chunk of its own
  uint64_t coding = 0;
  for (size_t at = 12;;) {
    const uint64_t size = file.number(at + 4, 4, order);
    const size_t body = at + 8, rest = file.size() - body;
    if (file.has_text(at, "data")) {
      const uint64_t claimed =
          long_size.value_or(size > rest && is_placeholder(size) ? rest : size);
      require(claimed <= rest, "the WAV is cut short: it claims {} bytes of audio and has {}",
              claimed, rest);
      require(claimed > 0 || rest == 0 || file.number(4, 4, order) > at,
              "the WAV was left unfinished: its header claims no audio, but {} bytes follow", rest);
      if (coding == kMpeg || coding == kMpegLayer3) return open_mpeg(file.part(body, claimed));
      return open_with_sndfile(file);
    }
    if (file.has_text(at, "fmt ")) coding = file.number(body, 2, order);
    if (file.has_text(at, "ds64")) long_size = file.number(body + 8, 8);
    at = body + size;
    // Chunks are padded to an even size, but not by every writer.
    if (size % 2 != 0 && !file.has_text(at, "data") && !file.has_text(at, "fmt ")) ++at;
  }
}

// These two take the file from "fLaC" on.
uint64_t flac_bits(const FileBytes& flac) {
  const uint64_t bits = (flac.number(20, 2, std::endian::big) >> 4 & 31) + 1;
  require(bits <= 24, "FLAC of {} bits is not supported; convert the file to 24 bits", bits);
  return bits;
}
uint64_t flac_frames(const FileBytes& flac) {
  return flac.number(21, 5, std::endian::big) & ((uint64_t{1} << 36) - 1);
}

// FFmpeg passes over what it cannot read. A claim of 0 means that the writer did not know.
std::unique_ptr<AudioStream> require_frames(std::unique_ptr<AudioStream> stream, uint64_t claimed) {
  const auto found = static_cast<uint64_t>(stream->info().frames);
  require(found >= claimed,
          "the audio file is damaged or cut short: it claims {} frames and has {}", claimed, found);
  return stream;
}

std::unique_ptr<AudioStream> open_flac(const FileBytes& file) {
  if (flac_bits(file) % 8 == 0) return open_with_sndfile(file);
  return require_frames(open_with_ffmpeg(without_trailing_tags(file), "flac"), flac_frames(file));
}

std::unique_ptr<AudioStream> open_ogg(const FileBytes& file) {
  constexpr size_t kFlags = 5, kPosition = 6, kSegmentCount = 26, kSegmentSizes = 27;
  constexpr uint8_t kFirstPage = 2, kLastPage = 4;
  bool ended = false;
  size_t at = 0;
  uint64_t frames = 0;
  while (file.has_text(at, "OggS")) {
    const auto page = file.view(at, kSegmentSizes + UINT8_MAX);
    require(page.size() >= kSegmentSizes && page.size() >= kSegmentSizes + page[kSegmentCount],
            "the Ogg file is cut short");
    const auto sizes = page.subspan(kSegmentSizes, page[kSegmentCount]);
    at += std::accumulate(sizes.begin(), sizes.end(), kSegmentSizes + sizes.size());
    require(at <= file.size(), "the Ogg file is cut short");
    require(!ended || (page[kFlags] & kFirstPage) == 0,
            "Ogg files with several audio streams one after another are not supported");
    ended = (page[kFlags] & kLastPage) != 0;
    // A page on which no packet ends has no position.
    if (const uint64_t position = read_number(page, kPosition, 8); position != UINT64_MAX)
      frames = position;
  }
  require(ended, "the Ogg file is damaged or cut short: its last page is missing");

  constexpr size_t kPacket = kSegmentSizes + 1, kFlacHeader = kPacket + 9;
  if (!file.has_text(kPacket, "\177FLAC")) return open_with_sndfile(file);
  flac_bits(file.part(kFlacHeader));
  return require_frames(open_with_ffmpeg(file.part(0, at), "ogg"), frames);
}

// FFmpeg reads the fragments that are whole, and says nothing of the rest.
std::unique_ptr<AudioStream> open_mp4(const FileBytes& file) {
  bool has_index = false, has_fragments = false;
  for_each_mp4_box(file, [&](const Mp4Box& box) {
    has_index |= box.is("moov");
    has_fragments |= box.is("moof");
    const bool is_needed = box.is("moov") || box.is("moof") || (has_fragments && box.is("mdat"));
    require(box.size <= box.room() || !is_needed,
            "the MP4 file is cut short: a box claims {} bytes and has {}", box.size, box.room());
  });
  require(
      has_index,
      "the MP4 file has no index of tracks: it is cut short, was left unfinished or is an image");
  return open_with_ffmpeg(file, "mov");
}

size_t count_leading_zeros(const FileBytes& file) {
  size_t count = 0;
  while (count < file.size() && file.view(count, 1)[0] == 0) ++count;
  return count;
}

bool is_adts_at(const FileBytes& file, size_t at) {
  return at + 2 <= file.size() && (file.number(at, 2, std::endian::big) & 0xFFF6) == 0xFFF0;
}

// FFmpeg would jump over a gap, and look for frames in the tags at the end.
std::unique_ptr<AudioStream> open_adts(const FileBytes& file) {
  constexpr size_t kHeader = 7;
  size_t end = 0;
  for (size_t at = 0; at < file.size();) {
    if (!is_adts_at(file, at)) {
      const size_t tag = tag_size_at(file, at);
      require(tag > 0, "the AAC file is damaged or cut short: there is no frame at byte {}", at);
      at += tag;
      continue;
    }
    const size_t rest = file.size() - at;
    const size_t size = rest < kHeader ? 0 : file.number(at + 3, 3, std::endian::big) >> 5 & 0x1FFF;
    require(size >= kHeader && size <= rest,
            "the AAC file is damaged or cut short: the frame at byte {} is not whole", at);
    end = at += size;
  }
  return open_with_ffmpeg(file.part(0, end), "aac");
}

}  // namespace

std::unique_ptr<AudioStream> open_audio(const FileBytes& file) {
  const FileBytes rest = without_leading_tags(file);
  const auto starts_with = [&](std::string_view text) { return rest.has_text(0, text); };
  if ((starts_with("RIFF") || starts_with("RIFX") || starts_with("RF64")) &&
      (rest.size() < 12 || rest.has_text(8, "WAVE"))) {
    return open_wav(rest);
  }
  if (starts_with("OggS")) return open_ogg(rest);
  if (starts_with("fLaC")) return open_flac(rest);
  if (rest.has_text(4, "ftyp")) return open_mp4(rest);
  // Taggers may leave padding between their tag and the first frame.
  const size_t padding = rest.size() < file.size() ? count_leading_zeros(rest) : 0;
  if (is_adts_at(rest, padding)) return open_adts(without_trailing_tags(rest.part(padding)));
  require(!starts_with("ADIF"), "AAC in ADIF is not supported; convert the file to M4A or FLAC");
  require(!starts_with("\x1a\x45\xdf\xa3"),
          "WebM and Matroska files are not supported; convert the file to FLAC or Ogg");

  const uint64_t start = rest.size() < 4 ? 0 : rest.number(0, 4, std::endian::big);
  const bool has_sync = start >> 21 == 0x7FF;
  return has_sync || padding >= 4 ? open_mpeg(rest) : open_with_sndfile(rest);
}

}  // namespace headrace::codecs
