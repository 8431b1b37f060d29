#include "ops/segmentation/mask_classes.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace headrace {

std::optional<int64_t> ClassDraw::next(Random& random) {
  if (labels.empty()) return std::nullopt;
  if (weights.empty()) {  // in constant time, as a mask may have a label for each pixel
    std::swap(labels[random.below(labels.size())], labels.back());
    const int64_t label = labels.back();
    labels.pop_back();
    return label;
  }

  double left = std::accumulate(weights.begin(), weights.end(), 0.0) * random.unit_double();
  std::optional<size_t> drawn;
  for (size_t i = 0; i < weights.size(); i++) {
    if (weights[i] > 0) drawn = i;
    left -= weights[i];
    if (left < 0) break;
  }
  if (!drawn) return std::nullopt;
  weights[*drawn] = 0;
  return labels[*drawn];
}

void MaskClasses::describe(Schema<MaskClasses>& s) {
  s.arg(&MaskClasses::background, "background", 0,
        "The label that is no object. If `classes` has 0, the default is one below their lowest.");
  s.arg(&MaskClasses::classes, "classes",
        "The labels that are objects. By default all are, but the background.");
  s.arg(&MaskClasses::class_weights, "class_weights",
        "How likely each of `classes` is, in any unit. Without `classes`, they apply to the labels "
        "0, 1, 2 and so on, leaving out the background.");
}

ClassDraw MaskClasses::operator()(const Sample& sample) const {
  ClassDraw draw{background(sample), are_listed()};
  if (class_weights.given()) draw.weights = class_weights(sample);
  for (const float weight : draw.weights) {
    require(weight >= 0 && std::isfinite(weight),
            "`class_weights` must be finite and at least 0, but one is {}", weight);
  }
  if (!classes.given()) {
    for (int label = 0; draw.labels.size() < draw.weights.size(); label++) {
      if (label != draw.background) draw.labels.push_back(label);
    }
    return draw;
  }

  for (const int label : classes(sample)) draw.labels.push_back(label);
  require(!class_weights.given() || draw.weights.size() == draw.labels.size(),
          "there are {} `classes`, but {} `class_weights`", draw.labels.size(),
          draw.weights.size());
  if (std::ranges::count(draw.labels, draw.background) > 0) {
    require(!background.given(), "`classes` has {}, which is the `background`", draw.background);
    // The output is int32, so below its lowest value the search goes on from its highest.
    for (draw.background = std::ranges::min(draw.labels);
         std::ranges::count(draw.labels, draw.background) > 0;) {
      draw.background = static_cast<int32_t>(static_cast<uint32_t>(draw.background) - 1);
    }
  }
  return draw;
}

}  // namespace headrace
