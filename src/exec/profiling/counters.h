// What was measured of one iteration, or the sum over many. Times are in nanoseconds.
#pragma once

#include <cstdint>
#include <vector>

namespace headrace {

struct TaskCounters {
  int64_t sample_time = 0;  // on the workers, sample by sample
  int64_t read_time = 0;    // on the threads for slow reads
  int64_t batch_time = 0;   // running for the whole batch, or queueing it for the GPU
  int64_t gpu_time = 0;
};

struct StageCounters {
  int64_t elapsed = 0;
  int64_t waited = 0;       // of that, for its turn and for a worker
  int64_t launch_time = 0;  // the host's calls that hand a GPU stage over
  int64_t copy_time = 0;    // the GPU's, for the batch's pinned block
};

struct EdgeCounters {
  int64_t bytes = 0, largest_batch = 0, largest_sample = 0;
};

// What a pipeline's pools hold, in use or idle.
struct MemoryUse {
  int64_t host = 0, pinned = 0, gpu = 0;
};

struct Counters {
  int64_t batches = 0, samples = 0;
  std::vector<TaskCounters> tasks;
  std::vector<StageCounters> stages;
  std::vector<EdgeCounters> edges;
  int64_t output_time = 0;                              // collecting and packing the outputs
  int64_t decoded_on_host = 0, decoded_by_library = 0;  // see codecs::Fallbacks
  MemoryUse memory;                                     // the most at the end of an iteration

  // How long any slow read, and any GPU stage, was under way. Only in a sum.
  int64_t storage_busy = 0, gpu_busy = 0;

  // Times are added up, and of sizes the larger is kept.
  void add(const Counters& other);
  void add_sizes(const Counters& other);
};

}  // namespace headrace
