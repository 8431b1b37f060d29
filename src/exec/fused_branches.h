// The operator that stands for several branches of one image on the GPU.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "graph/graph.h"
#include "ops/math/byte_formula.h"

namespace headrace {

// Either one task with a SharingOperator, or the tasks of a formula. Types show only at run time,
// so those are kept for the images that are not of bytes.
struct FusedBranch {
  std::vector<Task> tasks;
  std::optional<ByteFormula> formula;
};

std::unique_ptr<Operator> make_fused_branches(int image_edge, std::vector<FusedBranch> branches);

}  // namespace headrace
