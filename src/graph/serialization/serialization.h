// Saved pipelines, in the protobuf format that DALI reads and writes.
#pragma once

#include <string>
#include <string_view>

#include "graph/pipeline_def.h"

namespace headrace {

// Leaves out the operators that no output needs.
std::string serialize_pipeline(PipelineDef def);

// Whether the bytes have the outer form of one, whatever its operators are.
bool is_saved_pipeline(std::string_view bytes);

// The bytes are only data: nothing in them is run or loaded. The graph is checked; the parameters,
// which the caller may still override, only when the pipeline is built.
PipelineDef parse_pipeline(std::string_view bytes);

}  // namespace headrace
