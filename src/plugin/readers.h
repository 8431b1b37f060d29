// A plugin's data sources, as the executor runs them.
#pragma once

#include <memory>
#include <string>

#include "headrace/plugin_abi.h"
#include "op/operator.h"
#include "op/schema.h"

struct HeadraceRecord {
  headrace::Sample& sample;
  std::string name;
};

namespace headrace::plugin {

std::unique_ptr<Operator> make_reader(const HeadraceSource& table, const Node& node);

// The arguments that every data source has.
const OpSchema& reader_arguments();

}  // namespace headrace::plugin
