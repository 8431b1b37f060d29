// A data set whose records are packed many to a file.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/warn_once.h"
#include "io/datasets/blocks.h"
#include "io/datasets/manifest_set.h"
#include "io/datasets/shard_files.h"
#include "io/datasets/shard_listing.h"

namespace headrace::io {

// Numbers the records through all shards. Safe on any thread. Every error names the shard.
class ShardSet final : public BlockReader {
 public:
  struct Position {
    size_t shard = 0;
    int64_t record = 0;  // within the shard
  };

  struct Record : Position {
    const ByteSource& content;  // of the whole shard, decompressed
    const ShardListing& listing;

    Extent extent() const { return listing.records[record]; }
  };

  // `paths` are shards, which it lists now, or else manifests. If it `is_streaming`, it lists only
  // the first and the last, and takes the others to be as long as the first.
  ShardSet(const std::vector<std::string>& paths, ShardFormat format, bool is_streaming = false);

  int64_t size() const { return layout_.size(); }
  uint64_t fingerprint() const { return fingerprint_; }
  const std::string& path(size_t shard) const { return files_.path(shard); }  // without secrets
  Position locate(int64_t record) const;

  // Null unless all shards were listed at the start.
  const ShardListing* listing(size_t shard) const;

  // "<path> at index <offset>", which is what `source_info` gives in DALI.
  std::string name(const Record& record) const;

  // The same if the offset is at hand.
  std::string name(int64_t record) const;

  void read(int64_t record, const std::function<void(const Record&)>& use) const;

 private:
  struct Summary {
    int64_t records = 0;
    uint64_t fingerprint = 0, bytes = 0;
    bool is_compressed = false;
  };
  struct Fetched;

  std::vector<Summary> list_all();
  std::vector<Summary> list_first_and_last(const std::vector<std::string>& paths) const;
  std::vector<Summary> take_from_manifests();
  ShardListing list(size_t shard, const File& file, ParseWarning& warning, Summary& summary) const;
  void lay_out(const std::vector<Summary>& summaries);

  std::shared_ptr<const ShardListing> known_listing(size_t shard) const;
  std::shared_ptr<const Block> fetch(RecordRange records) const override;
  int64_t wrap_around(int64_t record, Position position, const ShardListing& listing) const;

  const ShardFormat format_;
  std::unique_ptr<const ManifestSet> manifests_;
  ShardFiles files_;
  std::vector<ShardListing> listings_;
  uint64_t fingerprint_ = 0;
  // Blocks reuse memory, since new pages cost more than the copy into them.
  const std::shared_ptr<Pool> memory_ = Pool::make(Place::host());
  mutable std::atomic<uint64_t> blocks_fetched_ = 0;
  WarnOnce warn_once_;
};

}  // namespace headrace::io
