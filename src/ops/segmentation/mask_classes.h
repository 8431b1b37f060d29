// Which labels of a mask are objects, and how likely each is to be picked.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "op/schema_builder.h"

namespace headrace {

struct ClassDraw {
  int background = 0;
  bool is_listed = false;  // otherwise the mask decides which labels there are
  std::vector<int64_t> labels;
  std::vector<float> weights;  // empty if all are alike

  // Draws a label that has not been drawn yet, until none with any weight is left.
  std::optional<int64_t> next(Random& random);
};

struct MaskClasses {
  PerSample<int> background;
  PerSample<std::vector<int>> classes;
  PerSample<std::vector<float>> class_weights;

  static void describe(Schema<MaskClasses>& s);

  bool are_listed() const { return classes.given() || class_weights.given(); }
  ClassDraw operator()(const Sample& sample) const;
};

}  // namespace headrace
