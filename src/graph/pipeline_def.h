// A pipeline as the user wrote it: what Python builds and a saved pipeline stores.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/dtype.h"
#include "core/layout.h"
#include "op/spec.h"

namespace headrace {

struct PipelineParams {
  int max_batch_size = 0;
  int num_threads = 1;
  std::optional<int> device_id;  // if none, the current GPU, should the graph need one
  std::optional<int64_t> seed;   // if none, each build draws one
  int prefetch_depth = 2;
  bool enable_checkpointing = false;

  // Replace samples that cannot be read or decoded, until more than `max_skipped` have failed.
  bool skip_bad_samples = false;
  int max_skipped = 1000;

  // In bytes, for the batches in flight and waiting; one batch is always allowed. 0 is no limit.
  int64_t memory_limit = 0;

  // Hints that tune DALI. They are saved with the pipeline and change nothing here.
  bool set_affinity = false;
  int executor_type = 11;
  int executor_flags = 4;  // the bits for concurrency and for streams
};

struct OutputSpec {
  EdgeRef edge;

  // Checked in each iteration, where declared.
  std::optional<DType> dtype;
  std::optional<int> rank;
  std::optional<Layout> layout;

  std::string name;  // the user's key; all outputs of a pipeline have one, or none does
};

struct PipelineDef {
  PipelineParams params;
  std::vector<OpSpec> ops;  // producers before consumers
  std::vector<OutputSpec> outputs;
};

}  // namespace headrace
