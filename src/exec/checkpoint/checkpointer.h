// Follows what the consumer has received, which is what a checkpoint describes.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "exec/checkpoint/checkpoint.h"
#include "exec/checkpoint/graph_identity.h"
#include "graph/graph.h"

namespace headrace {

// What popping an iteration changes in a checkpoint.
struct Progress {
  int samples = 0;
  std::vector<std::pair<const Node*, std::string>> states;
};

// Its owner serialises calls.
class Checkpointer {
 public:
  // Throws if some operator cannot save its state.
  explicit Checkpointer(Graph& graph);

  void note_popped(const Progress& progress);
  void set_offset(int offset) { current_.offset = offset; }
  const Checkpoint& current() const { return current_; }

  // Gives the graph's operators their saved seeds and states.
  void restore(const Checkpoint& checkpoint);

 private:
  Graph& graph_;
  GraphIdentity identity_;
  std::map<const Node*, size_t> positions_;  // in a checkpoint's list
  Checkpoint current_;
};

}  // namespace headrace
