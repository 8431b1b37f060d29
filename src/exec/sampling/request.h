// What a caller can ask of one iteration, and what it learns of the samples that were skipped.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace headrace {

// What takes the place of a sample that is skipped.
enum class Replacement {
  kNextRecord,    // all later samples move up, and further records are read
  kNextInBatch,   // the next good sample of the same batch appears twice
  kNothing,       // the batch comes out short
  kLeftToCaller,  // the same for any operator's failure, which `Outputs::failures` then lists
};

// A batch of chosen records, in place of those that the readers would give next. If none of them is
// good, its outputs are empty. In a pipeline with inputs it has no records, and takes a fed batch.
struct Request {
  std::vector<int64_t> records;                         // the same for every reader
  std::vector<uint64_t> keys;                           // for random operators, one for each record
  Replacement replacement = Replacement::kNextInBatch;  // not kNextRecord
};

// What requests choose from.
struct DataSet {
  int64_t size = 0;
  uint64_t fingerprint = 0;
  bool is_shuffled = false;  // by the readers' own arguments
};

struct SkippedSample {
  std::string source;  // such as the file; empty if unknown
  std::string operator_name, cause;
};

}  // namespace headrace
