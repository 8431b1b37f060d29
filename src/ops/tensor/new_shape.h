// The input and the arguments with which the same bytes get another shape or layout.
#pragma once

#include <optional>
#include <vector>

#include "op/schema_builder.h"

namespace headrace {

class NewShape {
 public:
  static void describe(Schema<NewShape>& s);
  void init(const Node& node);

  bool is_given() const { return is_given_; }

  // The sample's input as elements of `dtype`, in the new shape.
  Tensor apply(const Sample& sample, DType dtype) const;

 private:
  Shape wanted_shape(const Sample& sample) const;
  Shape chosen_extents(const Sample& sample) const;
  Shape scaled(const Shape& base, const std::vector<float>& factors) const;

  PerSample<std::vector<int64_t>> shape_;
  PerSample<std::vector<float>> rel_shape_;
  PerSample<std::vector<int>> src_dims_;
  std::optional<Layout> layout_;
  bool is_given_ = false;
};

}  // namespace headrace
