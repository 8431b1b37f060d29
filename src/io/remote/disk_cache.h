// Keeps what servers have sent in a folder that any number of processes share.
//
// <folder>/v1/<one hex digit>/ holds a file for each entry, named by a hash of its key, and "used".
// That is locked while room is made, and counts the bytes there. It counts an entry before that is
// written, so a process that is killed can only leave it too high, and the next eviction recounts.
// An entry has a checksum, so one that was cut short or is still being written is just a miss.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace headrace::io {

class DiskCache {
 public:
  struct Content {
    std::string etag;
    uint64_t total = 0;  // the size of the whole object
    std::string bytes;
  };

  DiskCache(std::string folder, uint64_t limit) : folder_(std::move(folder)), limit_(limit) {}

  // Nothing unless the user has asked for a cache.
  static std::optional<DiskCache> from_environment();

  std::optional<Content> load(std::string_view key) const;

  // If the disk fails, it warns once and keeps nothing. The key itself is not stored.
  void store(std::string_view key, std::string_view etag, uint64_t total,
             std::string_view bytes) const;

 private:
  std::string path_of(std::string_view key) const;

  std::string folder_;
  uint64_t limit_;
};

// Nothing if the file is not a whole entry.
std::optional<DiskCache::Content> parse_cache_entry(std::string file);

}  // namespace headrace::io
