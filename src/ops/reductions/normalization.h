// The steps of `normalize`: a mean, a spread about it, and their use, for one sample or a batch.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/tensor.h"
#include "op/workspace.h"

namespace headrace {

struct NormalizedSample {
  View in, out;
  uint32_t axes = 0;  // a bit for each that statistics are taken along

  // One value for each index of the other axes; measured if absent.
  std::optional<std::vector<float>> means, factors;
};

struct Normalization {
  bool pools = false;  // the samples share their statistics, and agree on the other axes
  int ddof = 0;
  float epsilon = 0, scale = 1, shift = 0;

  // The samples agree on their types, and on which statistics are given.
  void run(std::span<const NormalizedSample> samples, Workspace& workspace, bool on_gpu) const;
};

}  // namespace headrace
