// The files of a data set whose records are packed many to a file.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "io/fs/file_system.h"

namespace headrace::io {

// Keeps a few of them open, and notices when one changes. Safe on any thread. Every error names the
// file. None is opened before it is needed.
class ShardFiles {
 public:
  using Use = std::function<void(const File&)>;

  explicit ShardFiles(std::vector<std::string> paths);

  size_t size() const { return shards_.size(); }
  const std::string& path(size_t shard) const { return shards_[shard].shown; }  // without secrets
  bool has_remote() const;

  // Adds a shard's name, and the fingerprint of its content, to that of the data set.
  uint64_t add_to_fingerprint(uint64_t so_far, size_t shard, uint64_t content) const;

  // For a shard that a manifest describes. Call it before the shard is used.
  void expect_size(size_t shard, uint64_t size) { shards_[shard].expected_size = size; }

  // For the first look at a shard, after which it need not stay open.
  void list(size_t shard, const Use& use) const;

  // Throws, whatever `use` did, if the shard is no longer as it was first seen.
  void read(size_t shard, const Use& use) const;

 private:
  struct Shard {
    std::string path, shown;
    std::optional<uint64_t> expected_size;

    // The other two are set once, before this is.
    std::atomic<bool> is_seen = false;
    FileStatus seen_as;
    std::shared_ptr<const File> remote;  // it takes no descriptor, so it stays open
  };

  // Holds one of the shards whose numbers are equal modulo the number of slots.
  struct Slot {
    std::mutex mutex;
    size_t shard = 0;
    std::shared_ptr<const File> file;
  };

  std::shared_ptr<const File> open_anew(size_t shard) const;
  std::shared_ptr<const File> open(size_t shard) const;
  void check_unchanged(size_t shard, const File& file) const;

  mutable std::vector<Shard> shards_;
  mutable std::vector<Slot> slots_;
};

}  // namespace headrace::io
