// Remembers on disk what scanning a file found, for as long as the file stays as it is.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/fs/file_system.h"
#include "io/remote/disk_cache.h"

namespace headrace::io {

class CachedListing {
 public:
  // `variant` is all else that the listing depends on. If the scan `is_slow`, this waits for any
  // other process of the machine that is at the same one.
  CachedListing(const File& file, std::string_view variant, bool is_slow);
  ~CachedListing();
  CachedListing(const CachedListing&) = delete;
  CachedListing& operator=(const CachedListing&) = delete;

  std::optional<std::vector<std::string>> load() const;

  // Does nothing unless the scan is known to be slow, or has turned out so.
  void store(const std::vector<std::string_view>& fields) const;

 private:
  void take_turn(const std::string& folder);

  std::optional<DiskCache> cache_;
  std::string key_;
  bool is_slow_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  int lock_ = -1;
};

}  // namespace headrace::io
