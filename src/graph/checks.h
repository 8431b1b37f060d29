// What can be settled about a pipeline's definition before any operator is made.
#pragma once

#include <vector>

#include "graph/pipeline_def.h"

namespace headrace {

void check_params(const PipelineParams& params);

// Normalizes each operator's arguments, and throws unless names are unique and each edge has one
// producer that comes before its consumers.
void check_definition(PipelineDef& def);

// For each operator of a checked definition, whether an output or a side effect depends on it.
std::vector<bool> find_needed(const PipelineDef& def);

}  // namespace headrace
