// One use of an operator, checked and wired into a graph.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "op/spec.h"

namespace headrace {

struct OpSchema;

// Outlives the operator that is made from it.
struct Node {
  OpSpec spec;  // arguments have their schema's types and current names
  const OpSchema* schema = nullptr;
  bool is_inserted = false;  // by the graph, to move its one input

  // Edges, by their number in the graph.
  std::vector<int> inputs, outputs;
  std::map<std::string, int, std::less<>> argument_edges;

  uint64_t seed = 0;  // the user's, or else derived from the pipeline's
  int max_batch_size = 0, num_threads = 0;
  int device_id = -1;  // -1 in a pipeline that uses no GPU

  Backend backend() const { return spec.backend; }

  // Whether the user gave this argument, as a constant or as a node.
  bool has_argument(std::string_view name) const {
    return spec.arguments.contains(name) || argument_edges.contains(name);
  }
};

}  // namespace headrace
