// A plugin's operators, as the executor runs them.
#pragma once

#include <memory>

#include "headrace/plugin_abi.h"
#include "op/operator.h"

namespace headrace::plugin {

std::unique_ptr<Operator> make_operator(const HeadraceOperator& table, const Node& node);

}  // namespace headrace::plugin
