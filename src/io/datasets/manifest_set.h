// The shards that some manifests describe, as one reader sees them.
#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "io/datasets/manifest.h"
#include "io/datasets/shard_files.h"
#include "io/datasets/shard_listing.h"

namespace headrace::io {

// Reads a shard's table only when it is asked for. Safe on any thread.
class ManifestSet {
 public:
  struct Shard {
    ManifestShard described;  // with a path that holds from the working directory
    size_t manifest = 0;
    std::vector<bool> takes;  // for each kind
    int64_t records = 0;
  };

  ManifestSet(const std::vector<std::string>& paths, const ShardFormat& format);

  const std::vector<Shard>& shards() const { return shards_; }
  std::shared_ptr<const ShardListing> listing(size_t shard) const;

 private:
  ShardFiles files_;
  std::vector<Shard> shards_;

  mutable std::mutex mutex_;
  mutable std::vector<std::weak_ptr<const ShardListing>> listings_;
  mutable std::deque<std::shared_ptr<const ShardListing>> recent_;
  mutable size_t recent_records_ = 0;
};

}  // namespace headrace::io
