// Fuses the branches that read one image on the GPU, as those of automatic augmentation do. Those
// that use the same kernel then share a launch, and so do all that only map bytes to other bytes.
#pragma once

#include "graph/graph.h"

namespace headrace {

// For a graph whose chains have become operators.
Graph with_fused_branches(Graph graph);

}  // namespace headrace
