// The pass that merges neighbouring decodes, resamplings and copies.
#pragma once

#include "graph/graph.h"

namespace headrace {

// Replaces every FusableOperator, alone or with its neighbours, by an operator that runs the chain.
void fuse(Graph& graph);

}  // namespace headrace
