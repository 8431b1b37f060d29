#include "graph/classes.h"

#include <utility>

namespace headrace {

std::map<std::string, ClassNames> class_names(const Graph& graph) {
  std::map<std::string, ClassNames> by_reader;
  for (const Task& task : graph.tasks) {
    const Reader* reader = task.as<Reader>();
    ClassNames names = reader == nullptr ? ClassNames() : reader->classes();
    if (!names.empty()) by_reader[task.node->spec.name] = std::move(names);
  }
  return by_reader;
}

}  // namespace headrace
