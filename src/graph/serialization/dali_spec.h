// Specs as DALI has them, in saved pipelines and in the calls of its C and C++ clients.
#pragma once

#include <string_view>

#include "op/schema.h"

namespace headrace {

// The operator that does the work of DALI's. Throws if there is none.
const OpSchema& schema_for(std::string_view dali_name);

// DALI keeps what describes a node, such as its device, among its arguments. Moves that to the
// spec's own fields, which stay as they are where there is no such argument.
void translate_from_dali(OpSpec& spec);

}  // namespace headrace
