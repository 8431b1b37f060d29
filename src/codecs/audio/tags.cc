#include "codecs/audio/tags.h"

namespace headrace::codecs {
namespace {

constexpr size_t kId3v1Size = 128, kApeHeaderSize = 32;

// An APE tag's header, which is optional, and its footer are alike.
size_t ape_size(const FileBytes& file, size_t at) {
  if (!file.has_text(at, "APETAGEX") || file.size() - at < kApeHeaderSize) return 0;
  const bool has_header = file.number(at + 20, 4) >> 31 != 0;
  return file.number(at + 12, 4) + (has_header ? kApeHeaderSize : 0);
}

size_t id3v2_size(const FileBytes& file, size_t at) {
  constexpr size_t kHeader = 10;
  constexpr uint8_t kHasFooter = 0x10;
  if (!file.has_text(at, "ID3") || file.size() - at < kHeader) return 0;
  const auto header = file.view(at, kHeader);
  size_t size = 0;
  for (const uint8_t byte : header.last(4)) size = size << 7 | (byte & 0x7F);
  return kHeader + size + ((header[5] & kHasFooter) != 0 ? kHeader : 0);
}

}  // namespace

size_t tag_size_at(const FileBytes& file, size_t at) {
  return file.has_text(at, "TAG") ? kId3v1Size : id3v2_size(file, at) + ape_size(file, at);
}

FileBytes without_leading_tags(FileBytes file) {
  while (const size_t size = id3v2_size(file, 0)) file = file.part(size);
  return file;
}

FileBytes without_trailing_tags(FileBytes file) {
  if (file.size() > kId3v1Size && file.has_text(file.size() - kId3v1Size, "TAG"))
    file = file.part(0, file.size() - kId3v1Size);
  const size_t size = ape_size(file, file.size() - std::min(file.size(), kApeHeaderSize));
  return size < file.size() ? file.part(0, file.size() - size) : file;
}

}  // namespace headrace::codecs
