#include "io/datasets/manifest_set.h"

#include <utility>

#include "core/error.h"
#include "io/fs/about_file.h"
#include "io/fs/path.h"

namespace headrace::io {
namespace {

constexpr size_t kRecentRecords = 4 << 20;  // of 16 bytes each

}  // namespace

ManifestSet::ManifestSet(const std::vector<std::string>& paths, const ShardFormat& format)
    : files_(paths) {
  for (size_t i = 0; i < paths.size(); i++) {
    Manifest manifest;
    files_.list(i, [&](const File& file) { manifest = read_manifest(file); });
    require(manifest.format == format.name, "\"{}\" describes shards for readers.{}", paths[i],
            manifest.format);
    const std::string folder = folder_of(paths[i]);
    for (ManifestShard& described : manifest.shards) {
      Shard& shard = shards_.emplace_back(Shard{std::move(described), i});
      shard.described.path = join_path(folder, shard.described.path);
      for (const auto& [kind, count] : shard.described.kinds) {
        const auto takes = [&, &kind = kind] { return !format.takes || format.takes(kind); };
        shard.takes.push_back(about_file(shard.described.path, takes));
        if (shard.takes.back()) shard.records += count;
      }
    }
  }
  listings_.resize(shards_.size());
}

std::shared_ptr<const ShardListing> ManifestSet::listing(size_t number) const {
  std::unique_lock lock(mutex_);
  if (auto known = listings_[number].lock()) return known;
  lock.unlock();

  const Shard& shard = shards_[number];
  auto listing = std::make_shared<ShardListing>();
  files_.read(shard.manifest, [&](const File& file) {
    for (const auto& [extent, kind] : read_manifest_table(file, shard.described)) {
      if (shard.takes[kind]) listing->records.push_back(extent);
    }
  });
  listing->records.shrink_to_fit();

  lock.lock();
  for (; recent_records_ > kRecentRecords; recent_.pop_front()) {
    recent_records_ -= recent_.front()->records.size();
  }
  recent_records_ += listing->records.size();
  listings_[number] = recent_.emplace_back(listing);
  return listing;
}

}  // namespace headrace::io
