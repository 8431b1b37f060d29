// Runs a chain's plans on the CPU or on the GPU.
#pragma once

#include <memory>

#include "graph/chain.h"

namespace headrace {

std::unique_ptr<Operator> make_chain_operator(Chain chain);

}  // namespace headrace
