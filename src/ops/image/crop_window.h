// The arguments that place a window of a given size in an image, a video or a volume.
#pragma once

#include <string>
#include <vector>

#include "op/schema_builder.h"

namespace headrace {

class CropWindow {
 public:
  static void describe(Schema<CropWindow>& s);
  void init(const Node& node);

  // Declares the input of an operator that crops decoded data.
  static void describe_input(SchemaBase& s);

  // May reach outside `shape`. `layout` has an H and a W.
  Box operator()(const Sample& sample, const Shape& shape, Layout layout) const;

 private:
  PerSample<std::vector<float>> crop_;
  PerSample<float> depth_, height_, width_, z_, y_, x_;
  std::string rounding_;
  double (*round_)(double) = nullptr;
};

}  // namespace headrace
