// The batches that have been fed to one external source.
#pragma once

#include <deque>
#include <optional>
#include <string>

#include "exec/memory.h"
#include "exec/pipeline.h"
#include "graph/graph.h"
#include "op/input.h"

namespace headrace {

struct FedBatch {
  TensorList list;
  std::optional<gpu::Event> ready;  // for shared GPU data that may still be in the making
  std::optional<std::string> data_id;
};

class InputQueue {
 public:
  InputQueue(const Graph& graph, const Task& task);

  const Node& node() const { return node_; }
  const InputDescription& description() const { return description_; }
  bool is_blocking() const { return options_.blocking; }

  // Checks a batch, and copies it unless it is to be shared. Safe on any thread.
  FedBatch admit(const TensorList& batch, const FeedOptions& options, Memory& memory) const;

  // The owner serialises the rest.
  void push(FedBatch batch) { batches_.push_back(std::move(batch)); }
  bool has_batch() const { return !batches_.empty() || last_.has_value(); }
  bool is_depleted() const { return batches_.empty(); }
  FedBatch take();

 private:
  void check(const TensorList& batch) const;
  TensorList copy(const FedBatch& batch, Memory& memory) const;

  const Node& node_;
  InputOptions options_;
  InputDescription description_;
  std::shared_ptr<CUstream_st> copy_stream_;  // only for a GPU input
  std::deque<FedBatch> batches_;
  std::optional<FedBatch> last_;  // with repeat_last
};

}  // namespace headrace
