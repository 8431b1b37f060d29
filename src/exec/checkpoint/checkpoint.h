// The state of a pipeline after the last iteration that was popped, and its saved form.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace headrace {

struct Checkpoint {
  // One of the user's operators. All but `seed` and `state` only tells graphs apart.
  struct Operator {
    std::string schema;
    uint64_t wiring = 0;                        // a hash of where its inputs come from
    std::map<std::string, uint64_t> arguments;  // a hash of each value that the user gave
    int64_t records = 0;                        // readers: the size of the data set,
    uint64_t data_set = 0;                      // its fingerprint,
    uint64_t annotations = 0;                   // a hash of its boxes or transcripts,
    uint64_t sampling = 0;                      // and a hash of the sharding and shuffling
    uint64_t seed = 0;
    std::optional<std::string> state;  // of an operator that is not pure
  };

  // Version 1 has no annotations, and none of a reader's constant arguments.
  static constexpr uint32_t kVersion = 2;
  uint32_t version = kVersion;

  int batch_size = 0;

  // Readers and random operators are functions of this count, so they have no other state.
  int64_t samples = 0;

  // After skipping, batches no longer end where iterations do: this many samples of the next
  // iteration have been received or skipped too.
  int offset = 0;

  std::vector<Operator> operators;

  // The front end's own, kept as they are.
  std::string pipeline_data, iterator_data;
};

// docs/formats.md describes the bytes.
std::string serialize_checkpoint(const Checkpoint& checkpoint);
Checkpoint parse_checkpoint(std::string_view bytes);

}  // namespace headrace
