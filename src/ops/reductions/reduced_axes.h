// The arguments `axes` and `axis_names`, which choose what a reduction runs along.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "op/schema_builder.h"

namespace headrace {

class ReducedAxes {
 public:
  static void describe(Schema<ReducedAxes>& s);
  void init(const Node& node) const;

  bool given() const { return numbers_ || names_; }

  // A bit for each chosen axis; all of them unless the user chose.
  uint32_t mask(const View& input) const;

 private:
  std::optional<std::vector<int>> numbers_;
  std::optional<Layout> names_;
};

// `shape` with an extent of 1 on the axes of `mask`.
Shape reduced_shape(Shape shape, uint32_t mask);

// How many elements go into each result.
int64_t count_terms(const Shape& shape, uint32_t mask);

}  // namespace headrace
