#include "io/fs/byte_source.h"

#include <algorithm>
#include <utility>

#include "core/error.h"

namespace headrace::io {
namespace {

constexpr uint64_t kSmallestWindow = 4 << 10, kLargestWindow = 256 << 10;

// A round trip takes as long as some megabytes do.
constexpr uint64_t kRemoteFactor = 32, kRemoteNear = 2 << 20, kLargestPrefetch = 32 << 20;

void check_within(Extent extent, uint64_t size) {
  require(extent.lies_within(size), "it is cut short: it has {} bytes, but {} are needed at {}",
          size, extent.size, extent.offset);
}

}  // namespace

void MemorySource::read(size_t offset, std::span<char> to) const {
  check_within({offset, to.size()}, size());
  bytes_.copy(to.data(), to.size(), offset);
}

Prefetched::Prefetched(const ByteSource& source, Extent extent)
    : source_(source), start_(extent.offset) {
  if (!source.is_remote() || extent.size > kLargestPrefetch || !extent.lies_within(size())) return;
  bytes_.resize(extent.size);
  source.read(start_, bytes_);
}

void Prefetched::read(size_t offset, std::span<char> to) const {
  if (offset >= start_ && Extent{offset - start_, to.size()}.lies_within(bytes_.size())) {
    bytes_.copy(to.data(), to.size(), offset - start_);
  } else {
    source_.read(offset, to);
  }
}

std::string_view ReadWindow::view(Extent extent) {
  check_within(extent, source_size());
  const uint64_t end = start_ + bytes_.size();
  if (extent.offset < start_ || extent.end() > end) {
    const bool is_remote = source_->is_remote();
    const uint64_t factor = is_remote ? kRemoteFactor : 1;
    const bool is_near = extent.offset >= start_ &&
                         extent.offset < end + (is_remote ? kRemoteNear : kSmallestWindow);
    const uint64_t ahead = std::clamp<uint64_t>(is_near ? 2 * bytes_.size() : 0,
                                                factor * kSmallestWindow, factor * kLargestWindow);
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
