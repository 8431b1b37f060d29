// The files of a data set whose records are packed many to a file.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "io/formats/parse_warning.h"
#include "io/fs/file_system.h"

namespace headrace::io {

// Numbers the records through all shards, keeps a few shards open, and notices when one changes.
// Safe on any thread. Every error names the shard.
class ShardSet {
 public:
  struct Summary {
    int64_t records = 0;
    uint64_t fingerprint = 0;
  };
  using List = std::function<Summary(size_t shard, const ByteSource&, ParseWarning&)>;

  struct Position {
    size_t shard = 0;
    int64_t record = 0;  // within the shard
  };

  ShardSet() = default;

  // Calls `list` for every shard, on several threads. Warns of warnings, and throws if there is
  // no record at all.
  ShardSet(std::vector<std::string> paths, const List& list);

  int64_t size() const { return ends_.back(); }
  const std::vector<int64_t>& ends() const { return ends_; }
  uint64_t fingerprint() const { return fingerprint_; }
  const std::string& path(size_t shard) const { return paths_[shard]; }  // without secrets
  Position locate(int64_t record) const;

  // Throws, whatever `use` did, if the shard is no longer as it was listed.
  void read(size_t shard, const std::function<void(const ByteSource&)>& use) const;

 private:
  // Holds one of the shards whose numbers are equal modulo the number of slots.
  struct Slot {
    std::mutex mutex;
    size_t shard = 0;
    std::shared_ptr<const File> file;
  };

  std::shared_ptr<const File> open(size_t shard) const;
  void check_unchanged(size_t shard, const File& file) const;

  std::vector<std::string> paths_;
  std::vector<FileStatus> listed_as_;
  std::vector<std::shared_ptr<const File>> remote_;  // they take no descriptor, so all stay open
  std::vector<int64_t> ends_;  // the number of records up to and in each shard
  uint64_t fingerprint_ = 0;
  mutable std::vector<Slot> slots_;
};

// Shards in which each record is one run of bytes.
class RecordShards {
 public:
  using List = std::function<std::vector<Extent>(size_t shard, const ByteSource&, ParseWarning&)>;

  RecordShards() = default;
  RecordShards(std::vector<std::string> paths, const List& list);

  int64_t size() const { return shards_.size(); }
  const std::vector<int64_t>& ends() const { return shards_.ends(); }
  uint64_t fingerprint() const { return shards_.fingerprint(); }

  // "<path> at index <offset>", which is what `source_info` gives in DALI.
  std::string name(int64_t record) const;

  void read(int64_t record, const std::function<void(const ByteSource&, Extent)>& use) const;

 private:
  std::vector<std::vector<Extent>> records_;
  ShardSet shards_;
};

}  // namespace headrace::io
