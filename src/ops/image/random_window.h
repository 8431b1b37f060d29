// The random window of `random_resized_crop` and `decoders.image_random_crop`.
#pragma once

#include <utility>
#include <vector>

#include "codecs/image.h"
#include "core/random.h"
#include "op/schema_builder.h"

namespace headrace {

class RandomWindow {
 public:
  static void describe(Schema<RandomWindow>& s);
  void init(const Node& node);

  // For an image that is not empty.
  codecs::Window draw(Random random, int height, int width) const;

 private:
  struct Size {
    int height, width;
  };

  static codecs::Window place(Random& random, Size size, int height, int width);
  std::pair<double, double> draw_sides(Random& random, double image_area) const;
  Size draw_size(Random& random, int height, int width) const;
  codecs::Window draw_as_torchvision(Random& random, int height, int width) const;
  Size largest_allowed(int height, int width) const;

  std::vector<float> area_, aspect_;  // least and greatest
  int num_attempts_ = 0;
  bool match_torchvision_ = false;
  double log_aspect_start_ = 0, log_aspect_range_ = 0;
};

}  // namespace headrace
