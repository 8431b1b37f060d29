// What the readers of RecordShards have in common.
#pragma once

#include <string>

#include "io/datasets/shard_set.h"
#include "ops/readers/reader_options.h"

namespace headrace {

template <class Options>
struct RecordReader {
  Options options;
  io::RecordShards records;

  const SamplingOptions& sampling() const { return options.sampling(); }
  int64_t size() const { return records.size(); }
  uint64_t fingerprint() const { return records.fingerprint(); }
  std::string name(int64_t record) const { return records.name(record); }
};

}  // namespace headrace
