// The names of the classes that a graph's readers know.
#pragma once

#include <map>
#include <string>

#include "graph/graph.h"
#include "op/reader.h"

namespace headrace {

// By the reader's name. Readers that know none are left out.
std::map<std::string, ClassNames> class_names(const Graph& graph);

}  // namespace headrace
