#include "io/fs/byte_source.h"

#include <algorithm>
#include <utility>

#include "core/error.h"

namespace headrace::io {
namespace {

constexpr uint64_t kSmallestWindow = 4 << 10, kLargestWindow = 256 << 10;

// A round trip takes as long as some megabytes do.
constexpr uint64_t kRemoteFactor = 32, kRemoteNear = 2 << 20, kLargestPrefetch = 32 << 20;
constexpr uint64_t kGapWorthReading = 256 << 10;

void check_within(Extent extent, uint64_t size) {
  require(extent.lies_within(size), "it is cut short: it has {} bytes, but {} are needed at {}",
          size, extent.size, extent.offset);
}

}  // namespace

void MemorySource::read(size_t offset, std::span<char> to) const {
  check_within({offset, to.size()}, size());
  bytes_.copy(to.data(), to.size(), offset);
}

SourcePart::SourcePart(const ByteSource& source, Extent extent) : source_(source), extent_(extent) {
  check_within(extent, source.size());
}

void SourcePart::read(size_t offset, std::span<char> to) const {
  check_within({offset, to.size()}, size());
  source_.read(extent_.offset + offset, to);
}

FetchedParts::FetchedParts(const ByteSource& source, std::vector<Extent> wanted, Pool& memory) {
  std::ranges::sort(wanted, {}, &Extent::offset);
  for (const Extent& extent : wanted) {
    if (extent.size == 0 || extent.size > kLargestPrefetch || !extent.lies_within(source.size())) {
      continue;
    }
    if (parts_.empty() || extent.offset > parts_.back().extent.end() + kGapWorthReading) {
      parts_.push_back({extent});
    }
    Extent& merged = parts_.back().extent;
    merged.size = std::max(merged.end(), extent.end()) - merged.offset;
  }
  for (auto& [extent, bytes] : parts_) {
    bytes = Array<char>(memory.acquire(extent.size));
    source.read(extent.offset, {bytes.data(), extent.size});
  }
}

bool FetchedParts::read(size_t offset, std::span<char> to) const {
  for (const auto& [extent, bytes] : parts_) {
    if (offset < extent.offset) break;
    if (!Extent{offset - extent.offset, to.size()}.lies_within(extent.size)) continue;
    std::copy_n(&bytes[offset - extent.offset], to.size(), to.begin());
    return true;
  }
  return false;
}

std::string head_of(const ByteSource& source, size_t size) {
  return read_extent(source, {0, std::min(size, source.size())});
}

std::string read_extent(const ByteSource& source, Extent extent) {
  check_within(extent, source.size());
  std::string bytes(extent.size, '\0');
  source.read(extent.offset, bytes);
  return bytes;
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
    std::string bytes = std::exchange(bytes_, {});  // so that a failed read leaves the window empty
    start_ = extent.offset;
    bytes.resize(std::min(std::max(extent.size, ahead), source_size() - start_));
    source_->read(start_, bytes);
    bytes_ = std::move(bytes);
  }
  return std::string_view(bytes_).substr(extent.offset - start_, extent.size);
}

}  // namespace headrace::io
