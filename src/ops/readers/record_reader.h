// What the readers have in common whose records are one run of bytes in a shard.
#pragma once

#include <memory>
#include <string>

#include "io/datasets/shard_set.h"
#include "ops/readers/reader_options.h"

namespace headrace {

template <class Options>
struct RecordReader {
  Options options;
  std::shared_ptr<io::ShardSet> shards;

  const SamplingOptions& sampling() const { return options.sampling(); }
  int64_t size() const { return shards->size(); }
  uint64_t fingerprint() const { return shards->fingerprint(); }
  std::string name(int64_t record) const { return shards->name(record); }

  // Calls `use(shard, extent)`, and returns the record's name.
  template <class Use>
  std::string read(int64_t number, const Use& use) const {
    std::string name;
    shards->read(number, [&](const io::ShardSet::Record& record) {
      try {
        use(record.content, record.extent());
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::kFailure) throw;
        fail("the record at byte {}: {}", record.extent().offset, error.what());
      }
      name = shards->name(record);
    });
    return name;
  }
};

}  // namespace headrace
