// The pass that merges neighbouring decodes, resamplings and copies.
#pragma once

#include "graph/graph.h"

namespace headrace {

// Replaces every FusableOperator, alone or with its neighbours, by a Chain.
void fuse(Graph& graph, Fusion fusion);

}  // namespace headrace
