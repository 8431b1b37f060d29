// Data sets whose records are best fetched many at a time, such as remote shards and Parquet files.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

namespace headrace::io {

struct RecordRange {
  int64_t begin = 0, end = 0;

  int64_t size() const { return end - begin; }
};

// The shuffled order depends on this, so what a given data set gets must never change.
struct BlockLayout {
  // The number of records up to the end of each part, which is a shard or a row group.
  std::vector<int64_t> ends;

  // Blocks end at the multiples of this, and where parts end. With 0, each part is a block.
  int64_t most = 0;

  int64_t record_bytes = 1;   // on average
  bool is_preferred = false;  // to reading records in any order
  bool is_estimated = false;  // `ends` are guessed, and adding the size to a record gives another

  // For parts of which any range can be read.
  static int64_t records_per_block(int64_t record_bytes);

  int64_t size() const { return ends.back(); }
  size_t part_of(int64_t record) const;
  RecordRange records_of(size_t part) const { return {part > 0 ? ends[part - 1] : 0, ends[part]}; }
  RecordRange block_of(int64_t record) const;

  // How many records a block has on average.
  int64_t block_size() const { return most > 0 ? most : size() / std::ssize(ends) + 1; }
};

// Keeps each block in memory while someone has a claim on one of its records. Safe on any thread.
class BlockReader : public std::enable_shared_from_this<BlockReader> {
 public:
  struct Claim {
    std::shared_ptr<void> hold;
    std::function<void()> fetch;  // set if the block has just become worth it; does not throw
  };

  virtual ~BlockReader() = default;

  const BlockLayout& layout() const { return layout_; }

  // Says that the record will soon be read.
  Claim claim(int64_t record) const;

 protected:
  struct Block {
    virtual ~Block() = default;
  };

  virtual std::shared_ptr<const Block> fetch(RecordRange records) const = 0;

  // Waits for the block, or fetches it. Null if it is better to read the record alone.
  std::shared_ptr<const Block> block_with(int64_t record) const;

  BlockLayout layout_;

 private:
  struct Slot;

  std::shared_ptr<Slot> slot_of(RecordRange records) const;
  void keep(const std::shared_ptr<Slot>& slot) const;
  std::shared_ptr<const Block> fill(Slot& slot) const;

  mutable std::mutex mutex_;
  mutable std::unordered_map<int64_t, std::weak_ptr<Slot>> slots_;  // by their first record
  mutable size_t sweep_at_ = 0;
  mutable std::deque<std::shared_ptr<Slot>> unclaimed_;  // the last that were read without a claim
  mutable int64_t unclaimed_records_ = 0;
};

}  // namespace headrace::io
