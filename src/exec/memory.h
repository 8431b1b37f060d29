// The memory that a pipeline's iterations share.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "core/gpu_queue.h"
#include "core/pool.h"
#include "core/tensor_list.h"
#include "exec/profiling/counters.h"
#include "graph/graph.h"

namespace headrace {

class Memory {
 public:
  explicit Memory(const Graph& graph);
  ~Memory();

  Pool& host() const { return *pools_[0]; }

  // Only in a pipeline that uses a GPU.
  Pool& pinned() const { return *pools_[1]; }
  Pool& gpu() const { return *pools_[2]; }

  // A contiguous copy on the same device, which is complete on return.
  TensorList clone(const TensorList& list) const;

  // A queue is a stream with its staging memory; each batch in flight has one. Null in a pipeline
  // without a GPU.
  std::unique_ptr<GpuQueue> take_queue();

  // Scratch memory for a queue, for as long as it has launches. So there are fewer of these.
  std::shared_ptr<Pool> take_scratch();
  void keep_scratch(std::shared_ptr<Pool> pool);

  // An iteration's table of values, all absent. Making each anew would cost page faults.
  std::vector<Tensor> take_table();
  void keep_table(std::vector<Tensor> table);

  // Ends an iteration. The GPU must be done with the queue.
  void end_round(std::unique_ptr<GpuQueue> queue);

  // Queues count as they were when their last iteration ended.
  MemoryUse use() const;

  // Frees all that no iteration or output is using.
  void trim();

  // Workers write a host output straight into one dense batch by assuming that all samples will be
  // as large as the first. This is the largest sample for which that is worth assuming.
  std::atomic<size_t>& dense_limit(int output) { return dense_limits_[output]; }

  // Whether an edge that a mixed operator reads is best made in staged memory, all of which is
  // sent. Decoders rewrite most kinds of file, and those would then be sent twice.
  std::atomic<bool>& is_sent_unchanged(int edge) { return is_sent_unchanged_[edge]; }

 private:
  std::optional<int> device_id_;
  std::vector<std::shared_ptr<Pool>> pools_;
  std::vector<std::atomic<size_t>> dense_limits_;
  std::vector<std::atomic<bool>> is_sent_unchanged_;
  mutable std::mutex mutex_;
  std::vector<std::unique_ptr<GpuQueue>> idle_queues_;
  std::vector<std::vector<Tensor>> idle_tables_;
  std::map<const GpuQueue*, int64_t> staging_bytes_;  // of each queue
  size_t expected_staging_bytes_ = 0;
  std::vector<std::shared_ptr<Pool>> scratch_pools_, idle_scratch_pools_;
};

}  // namespace headrace
