#include "io/remote/remote_file.h"

#include <algorithm>
#include <atomic>
#include <memory>
#include <mutex>
#include <utility>

#include "core/ascii.h"
#include "core/error.h"
#include "core/limits.h"
#include "core/secrets.h"
#include "io/fs/url.h"
#include "io/remote/disk_cache.h"

namespace headrace::io {
namespace {

// How much the request that opens an object asks for. A shard stays open, and keeps that little.
constexpr uint64_t kHeadOfWhole = 1 << 20, kHeadOfShard = 512;

// Shards whose server sends no ranges, as Python's http.server does not, stay in memory.
constexpr uint64_t kMostHeldWhole = 1 << 30;
std::atomic<uint64_t> held_whole = 0;

// Counts `bytes` for as long as the result lives. Null if there is no room for them.
std::shared_ptr<const void> reserve_whole(uint64_t bytes) {
  if (bytes > kMostHeldWhole) return nullptr;
  const bool fits = (held_whole += bytes) <= kMostHeldWhole;
  std::shared_ptr<const void> reserved(&held_whole, [bytes](auto*) { held_whole -= bytes; });
  return fits ? reserved : nullptr;
}

class RemoteFile final : public File {
 public:
  RemoteFile(const RemoteFileSystem& storage, std::string url, RemoteUse use)
      : storage_(storage), url_(std::move(url)), cache_(DiskCache::from_environment()) {
    const uint64_t wanted = use == RemoteUse::kWhole ? kHeadOfWhole : kHeadOfShard;
    std::optional<DiskCache::Content> cached;
    if (cache_) {
      address_ = storage.request_for(url_).url;
      cached = cache_->load(key_of({0, wanted}));
    }
    HttpResponse response = storage.fetch(url_, [&] {
      HttpRequest request = storage.request_for(url_);
      request.range = {0, wanted};
      // A server without ranges sends it all.
      request.most = use == RemoteUse::kWhole ? limit_of(Limit::kRecordBytes) : wanted;
      if (cached) request.unless_etag = cached->etag;
      address_ = request.url;
      return request;
    });
    remember_redirect(response);
    if (cached && response.status == 304) {
      etag_ = std::move(cached->etag);
      size_ = cached->total;
      head_ = std::move(cached->bytes);
    } else if (use == RemoteUse::kRanges && response.status == 200 && response.is_too_long) {
      hold_whole(parse_number<uint64_t>(response.header("content-length")).value_or(UINT64_MAX));
    } else if (response.status != 416) {  // which says that there is no first byte
      take_head(response);
      keep({0, wanted}, head_);
    }
  }

  size_t size() const override { return size_; }
  bool is_remote() const override { return true; }
  FileStatus status() const override { return {size_}; }

  std::string version() const override {
    if (etag_.empty() || etag_.starts_with("W/")) return "";
    const std::string_view name = holds_secret(address_) ? before_query(address_) : address_;
    return fmt::format("{} {} {}", etag_, size_, name);
  }

  void read(size_t offset, std::span<char> to) const override {
    if (!Extent{offset, to.size()}.lies_within(size_)) {
      fail(ErrorKind::kIo, "cannot read \"{}\": it has {} bytes, but {} are needed at {}", url_,
           size_, to.size(), offset);
    }
    if (offset < head_.size()) {
      const size_t count = head_.copy(to.data(), to.size(), offset);
      offset += count;
      to = to.subspan(count);
    }
    if (to.empty()) return;

    const Extent extent{offset, to.size()};
    if (const auto cached = cache_ ? cache_->load(key_of(extent)) : std::nullopt;
        cached && cached->etag == etag_ && cached->total == size_ &&
        cached->bytes.size() == to.size()) {
      std::ranges::copy(cached->bytes, to.begin());
      return;
    }
    for (size_t done = 0; done < to.size();) done += read_some(offset + done, to.subspan(done));
    keep(extent, {to.data(), to.size()});
  }

 private:
  void hold_whole(uint64_t size) {
    reserved_ = reserve_whole(size);
    if (!reserved_) fail_without_ranges();
    HttpResponse response = storage_.fetch(url_, [&] {
      HttpRequest request = storage_.request_for(url_);
      request.most = size;
      return request;
    });
    if (response.status == 200 && response.is_too_long) fail_as_changed();
    take_head(response);
  }

  void take_head(HttpResponse& response) {
    if (!response.is_good()) storage_.fail_on_status(url_, response);
    if (response.status == 200 && response.is_too_long) {
      fail("\"{}\" has more than {} bytes; set HEADRACE_MAX_RECORD_BYTES to allow more", url_,
           limit_of(Limit::kRecordBytes));
    }
    size_ = response.status == 206 ? checked_range(response, 0).total : response.body.size();
    etag_ = response.header("etag");
    modified_ = response.header("last-modified");
    head_ = std::move(response.body);
  }

  // At least one byte.
  size_t read_some(size_t offset, std::span<char> to) const {
    const HttpResponse response = storage_.fetch(url_, [&] {
      HttpRequest request = storage_.request_for(url_);
      request.range = {offset, to.size()};
      request.to = to;
      const std::lock_guard lock(mutex_);
      request.redirected_to = redirected_to_;
      return request;
    });
    if (response.status == 416) fail_as_changed();
    if (!response.is_good()) storage_.fail_on_status(url_, response);
    const bool is_same = etag_.empty() ? response.header("last-modified") == modified_
                                       : response.header("etag") == etag_;
    if (!is_same) fail_as_changed();
    if (response.status == 200) fail_without_ranges();
    if (checked_range(response, offset).total != size_) fail_as_changed();
    remember_redirect(response);
    return response.received;
  }

  ContentRange checked_range(const HttpResponse& response, uint64_t offset) const {
    const auto range = parse_content_range(response.header("content-range"));
    if (!range || range->part.offset != offset || response.is_too_long || response.received == 0 ||
        response.received > range->part.size) {
      fail(ErrorKind::kSystem,
           "cannot read \"{}\": the server was asked for the bytes from {}, but sent the range "
           "\"{:.80}\"",
           url_, offset, response.header("content-range"));
    }
    return *range;
  }

  void remember_redirect(const HttpResponse& response) const {
    const std::lock_guard lock(mutex_);
    redirected_to_ = response.url == address_ ? "" : response.url;
  }

  std::string key_of(Extent extent) const {
    return fmt::format("{} {} {}", extent.offset, extent.size, address_);
  }

  // Only a strong ETag vouches for the bytes.
  void keep(Extent extent, std::string_view bytes) const {
    if (cache_ && !etag_.empty() && !etag_.starts_with("W/")) {
      cache_->store(key_of(extent), etag_, size_, bytes);
    }
  }

  [[noreturn]] void fail_as_changed() const {
    fail(ErrorKind::kIo, "cannot read \"{}\": it has changed since it was opened", url_);
  }

  [[noreturn]] void fail_without_ranges() const {
    fail(ErrorKind::kSystem,
         "cannot read \"{}\": the server does not send ranges of a file, and only files of a known "
         "size, up to {} GiB in all, are read whole; use a server that does, such as nginx",
         url_, kMostHeldWhole >> 30);
  }

  const RemoteFileSystem& storage_;
  std::string url_, address_;  // as the user wrote it, and as it is asked for
  std::optional<DiskCache> cache_;
  std::string etag_, modified_, head_;
  uint64_t size_ = 0;
  std::shared_ptr<const void> reserved_;

  mutable std::mutex mutex_;
  mutable std::string redirected_to_;
};

}  // namespace

std::unique_ptr<File> open_remote_file(const RemoteFileSystem& storage, const std::string& url,
                                       RemoteUse use) {
  return std::make_unique<RemoteFile>(storage, url, use);
}

}  // namespace headrace::io
