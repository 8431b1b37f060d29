// Joins declared schemas with their parents and their operators, and publishes them.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "plugin/declarations.h"

namespace headrace::plugin {

// For one thread at a time.
class Linker {
 public:
  // Adds all operators to the registry and returns their names, or else throws and changes nothing.
  std::vector<std::string> publish(const Declarations& declarations, const std::string& library);

 private:
  using Parents = std::map<std::string, DeclaredSchema>;

  // `lineage` holds the schemas that are waiting for this one.
  DeclaredSchema inherit(const DeclaredSchema& child, const Declarations& declarations,
                         std::vector<std::string> lineage) const;
  DeclaredSchema find_parent(const std::string& name, const Declarations& declarations,
                             const std::vector<std::string>& lineage) const;

  Parents parents_;  // schemas without operators, which later plugins may build on
};

}  // namespace headrace::plugin
