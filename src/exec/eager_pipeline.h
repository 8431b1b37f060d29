// A pipeline that is called like a function: one iteration for each call, with no queues and no
// prefetching. This is how operators run without a graph.
#pragma once

#include <cstdint>
#include <future>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "exec/pipeline.h"

namespace headrace {

// All that have the same `num_threads` share their workers. Every method is safe on any thread.
class EagerPipeline {
 public:
  using Outcome = std::variant<Outputs, Error>;

  explicit EagerPipeline(PipelineDef def);
  ~EagerPipeline();
  EagerPipeline(const EagerPipeline&) = delete;
  EagerPipeline& operator=(const EagerPipeline&) = delete;

  // Takes a complete batch of `size` samples for each input, in the order of the definition.
  // Random operators get `keys`, one for each sample.
  std::future<Outcome> start(std::span<const TensorList> inputs, int size,
                             std::vector<uint64_t> keys);

  // The state after all the calls that were started. If an operator has state of its own, they
  // must have ended.
  Checkpoint checkpoint() const;

  // Only before the first call. The batch size may differ, unless a reader pads its batches.
  void restore(Checkpoint checkpoint);

  std::map<std::string, ReaderMeta> readers() const;
  const Graph& graph() const;
  void release_unused_memory();

  // As `Pipeline::lend`.
  void lend(BufferPtr memory);

 private:
  struct State;

  // Throws in a forked child, which has none of the workers.
  State& state() const;

  std::unique_ptr<State> state_;
  int process_id_;
};

}  // namespace headrace
