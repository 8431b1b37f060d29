#include "io/fs/byte_source.h"

#include <algorithm>
#include <utility>

#include "core/error.h"

namespace headrace::io {
namespace {

constexpr uint64_t kSmallestWindow = 4 << 10, kLargestWindow = 256 << 10;

void check_within(Extent extent, uint64_t size) {
  require(extent.lies_within(size), "it is cut short: it has {} bytes, but {} are needed at {}",
          size, extent.size, extent.offset);
}

}  // namespace

void MemorySource::read(size_t offset, std::span<char> to) const {
  check_within({offset, to.size()}, size());
  bytes_.copy(to.data(), to.size(), offset);
}

std::string_view ReadWindow::view(Extent extent) {
  check_within(extent, source_size());
  const uint64_t end = start_ + bytes_.size();
  if (extent.offset < start_ || extent.end() > end) {
    const bool is_near = extent.offset >= start_ && extent.offset < end + kSmallestWindow;
    const uint64_t ahead =
        std::clamp<uint64_t>(is_near ? 2 * bytes_.size() : 0, kSmallestWindow, kLargestWindow);
    start_ = extent.offset;
    bytes_.resize(std::min(std::max(extent.size, ahead), source_size() - start_));
    source_->read(start_, bytes_);
  }
  return std::string_view(bytes_).substr(extent.offset - start_, extent.size);
}

void refuse_compressed(ReadWindow& window) {
  static constexpr std::pair<std::string_view, const char*> kSignatures[] = {
      {"\x1F\x8B\x08", "gzip"},     {"\x78\x9C", "zlib"},  {"BZh", "bzip2"},
      {"\x28\xB5\x2F\xFD", "zstd"}, {"PK\x03\x04", "zip"}, {"\xFD\x37zXZ", "xz"}};
  const std::string_view head = window.view({0, std::min<uint64_t>(8, window.source_size())});
  for (const auto& [signature, name] : kSignatures) {
    require(!head.starts_with(signature), "it is compressed with {}; decompress it first", name);
  }
}

}  // namespace headrace::io
