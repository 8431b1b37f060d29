// Finds the connected objects in a mask of labels, by way of runs of equal labels along its rows.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "core/tensor.h"

namespace headrace::kernels {

// Elements [start, end) of the flattened mask. They are in one row.
struct LabelRun {
  int64_t start, end, label;
};

struct MaskObject {
  std::array<int32_t, kMaxRank> start, end;
};

// In order. The mask holds integers or bools.
std::vector<LabelRun> find_runs(const View& mask, int64_t background);

// The bounds of each set of runs that have one label and are joined by faces, in the order of their
// first elements. `runs` may be any selection of a mask's, in order.
std::vector<MaskObject> find_objects(std::span<const LabelRun> runs, const Shape& shape);

}  // namespace headrace::kernels
