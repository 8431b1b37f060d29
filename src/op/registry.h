// All operators, by schema name. Safe on any thread; a schema, once added, never moves or goes.
#pragma once

#include <string_view>
#include <vector>

#include "op/schema.h"

namespace headrace::registry {

// Adds all or, if a name is taken, throws and adds none.
void add(std::vector<OpSchema> schemas);

const OpSchema* find(std::string_view name);

// Throws if there is no such operator.
const OpSchema& get(std::string_view name);

// In order of name.
std::vector<const OpSchema*> all();

}  // namespace headrace::registry
