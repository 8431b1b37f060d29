// Tells whether a checkpoint belongs to a graph. Devices, threads, names and tuning hints may
// differ, and the data set may have moved.
#pragma once

#include <vector>

#include "exec/checkpoint/checkpoint.h"
#include "graph/graph.h"

namespace headrace {

class GraphIdentity {
 public:
  explicit GraphIdentity(const Graph& graph);

  // The nodes that a checkpoint lists: the user's, without the transfers that the graph inserts.
  const std::vector<const Node*>& nodes() const { return nodes_; }

  // A checkpoint of the graph before its first iteration, without operators' states.
  const Checkpoint& blank() const { return blank_; }

  // Throws, with the first difference.
  void check(const Checkpoint& checkpoint) const;

 private:
  std::vector<const Node*> nodes_;
  Checkpoint blank_;
};

}  // namespace headrace
