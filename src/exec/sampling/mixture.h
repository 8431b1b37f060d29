// Finds out which source of a graph's mixture each reader belongs to.
#pragma once

#include <vector>

#include "graph/graph.h"

namespace headrace {

struct MixtureSources {
  std::vector<double> weights;  // empty if the graph has no mixture
  std::vector<int> by_task;     // for those that are readers; 0 without a mixture
};

// Throws unless each reader serves just one source, and reaches the outputs only through the
// mixture.
MixtureSources find_sources(const Graph& graph);

}  // namespace headrace
