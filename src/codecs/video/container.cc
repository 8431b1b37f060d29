#include "codecs/video/container.h"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <string_view>

#include "codecs/common/mp4_boxes.h"
#include "core/error.h"

namespace headrace::codecs::video {
namespace {

// Of a transport stream, or 0. Those of Blu-ray discs and camcorders begin with a time.
size_t transport_packet_size(const FileBytes& file) {
  for (const size_t lead : {0, 4}) {
    const size_t size = 188 + lead;
    const auto is_packet = [&](size_t i) { return file.has_text(i * size + lead, "G"); };
    if (std::ranges::all_of(std::array<size_t, 3>{0, 1, 2}, is_packet)) return size;
  }
  return 0;
}

std::optional<Container> container_of(const FileBytes& file) {
  for (const std::string_view box : {"ftyp", "moov", "mdat", "wide", "free", "skip"}) {
    if (file.has_text(4, box)) return Container::kMp4;
  }
  if (file.has_text(0, "\x1a\x45\xdf\xa3")) return Container::kMatroska;
  if (file.has_text(0, "RIFF") && file.has_text(8, "AVI ")) return Container::kAvi;
  if (transport_packet_size(file) > 0) return Container::kTransportStream;
  return std::nullopt;
}

void require_bytes(const FileBytes& file, uint64_t start, uint64_t size) {
  require(start <= file.size() && size <= file.size() - start,
          "the file is cut short: it claims {} bytes from {} on, and has {} in all", size, start,
          file.size());
}

void check_boxes(const FileBytes& file) {
  bool has_index = false;
  for_each_mp4_box(file, [&](const Mp4Box& box) {
    has_index |= box.is("moov");
    if (box.is("moov") || box.is("moof") || box.is("mdat"))
      require_bytes(file, box.offset, box.size);
  });
  require(has_index, "the file has no index of tracks: it is cut short or was left unfinished");
}

// A file is a header and a segment. A live recording does not know the segment's size.
void check_segment(const FileBytes& file) {
  size_t at = 0;
  for (int element = 0; element < 2; element++) {
    at += 4;
    const int bytes = std::countl_zero(static_cast<uint8_t>(file.number(at, 1))) + 1;
    require(bytes <= 8, "the file is damaged: it has no size at byte {}", at);
    const uint64_t unknown = (uint64_t{1} << 7 * bytes) - 1;
    const uint64_t size = file.number(at, bytes, std::endian::big) & unknown;
    if (size == unknown) return;
    require_bytes(file, at + bytes, size);
    at += bytes + size;
  }
}

void check_chunks(const FileBytes& file) {
  for (size_t at = 0; file.has_text(at, "RIFF");) {
    const uint64_t size = file.number(at + 4, 4);
    if (size == UINT32_MAX) return;  // written to a pipe
    require_bytes(file, at + 8, size);
    at += 8 + size;
  }
}

}  // namespace

bool looks_like_video(const FileBytes& file) {
  // AVIF and HEIF images are made of the same boxes as MP4.
  for (const std::string_view brand : {"avif", "avis", "heic", "heix", "mif1", "msf1"}) {
    if (file.has_text(4, "ftyp") && file.has_text(8, brand)) return false;
  }
  return container_of(file).has_value();
}

Container whole_container_of(const FileBytes& file) {
  require(file.size() > 0, "the file is empty");
  const std::optional<Container> container = container_of(file);
  if (!container) fail("the file is no video in MP4, MOV, MKV, WebM, AVI or TS");
  switch (*container) {
    case Container::kMp4: check_boxes(file); break;
    case Container::kMatroska: check_segment(file); break;
    case Container::kAvi: check_chunks(file); break;
    case Container::kTransportStream:
      require(file.size() % std::max<size_t>(transport_packet_size(file), 1) == 0,
              "the file is cut short: it ends in the middle of a packet");
  }
  return *container;
}

const char* demuxer_of(Container container) {
  constexpr std::array kNames{"mov", "matroska", "avi", "mpegts"};
  return kNames.at(static_cast<size_t>(container));
}

}  // namespace headrace::codecs::video
