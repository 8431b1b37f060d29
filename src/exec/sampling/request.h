// What a caller can ask of one iteration, and what it learns of the samples that were skipped.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "op/sampling_options.h"

namespace headrace {

// What takes the place of a sample that is skipped.
enum class Replacement {
  kNextRecord,    // all later samples move up, and further records are read
  kNextInBatch,   // the next good sample of the same batch appears twice
  kNothing,       // the batch comes out short
  kLeftToCaller,  // the same for any operator's failure, which `Outputs::failures` then lists
};

// A record of the data set, or of one source of a mixture.
struct SourceRecord {
  int source = 0;
  int64_t record = 0;
};

// A batch of chosen records, in place of those that the readers would give next. If none of them is
// good, its outputs are empty. In a pipeline with inputs it has no records, and takes a fed batch.
struct Request {
  std::vector<int64_t> records;                         // the same for every reader
  std::vector<uint64_t> keys;                           // for random operators, one for each record
  Replacement replacement = Replacement::kNextInBatch;  // not kNextRecord
  std::vector<int> sources;                             // for each record, if there is a mixture

  // Records that this or later requests will ask for, so that they can be fetched early. They add
  // to those of earlier requests, unless this one `starts_anew`.
  std::vector<SourceRecord> upcoming;
  bool starts_anew = false;
};

// What requests choose from.
struct DataSet {
  struct Source {
    int64_t size = 0;
    double weight = 1;
    std::shared_ptr<const io::BlockReader> blocks;  // may be null
  };

  int64_t size = 0;  // of all sources together
  uint64_t fingerprint = 0;
  bool is_shuffled = false;  // by the readers' own arguments
  bool is_mixture = false;
  std::vector<Source> sources;  // one, unless it is a mixture
};

struct SkippedSample {
  std::string source;  // such as the file; empty if unknown
  std::string operator_name, cause;
};

}  // namespace headrace
