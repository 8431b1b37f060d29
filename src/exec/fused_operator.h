// Runs the plans of a fused chain on the CPU or on the GPU.
#pragma once

#include "graph/graph.h"

namespace headrace {

// Replaces each Chain of the graph with an operator that decodes, resamples and copies.
Graph with_fused_operators(Graph graph);

}  // namespace headrace
