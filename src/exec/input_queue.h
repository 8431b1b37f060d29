// The batches that have been fed to one external source, or the way to an operator's own queue.
#pragma once

#include <deque>
#include <optional>
#include <string>

#include "exec/memory.h"
#include "exec/pipeline.h"
#include "graph/graph.h"
#include "op/fed_operator.h"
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

  FedOperator* fed_operator() const { return fed_operator_; }  // null for an external source

  // Checks a batch, and copies it unless it is to be shared. Safe on any thread.
  FedBatch admit(const TensorList& batch, const FeedOptions& options, Memory& memory) const;

  // The owner serialises the rest.
  void push(FedBatch batch);
  bool has_batch() const;

  // Only where there is no `fed_operator`.
  bool is_depleted() const { return batches_.empty(); }
  FedBatch take();

 private:
  void check(const TensorList& batch) const;
  TensorList copy(const FedBatch& batch, Memory& memory) const;

  const Node& node_;
  FedOperator* fed_operator_;
  InputOptions options_;
  InputDescription description_;
  std::shared_ptr<CUstream_st> copy_stream_;  // only for a GPU input
  std::deque<FedBatch> batches_;
  std::optional<FedBatch> last_;  // with repeat_last
};

}  // namespace headrace
