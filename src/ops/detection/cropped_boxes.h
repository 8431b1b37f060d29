// The boxes that remain in a crop.
#pragma once

#include <vector>

#include "kernels/boxes/crop_search.h"

namespace headrace {

struct CroppedBoxes {
  std::vector<kernels::Region> boxes;  // relative to the window
  std::vector<int32_t> indices;        // in the original list

  // `crop` decides which boxes stay, and `cut` is the window as it is really cut.
  CroppedBoxes(std::span<const kernels::Region> all, const kernels::CropRules& rules,
               const kernels::CropChoice& crop, const kernels::Region& cut) {
    boxes.reserve(all.size()), indices.reserve(all.size());
    for (size_t i = 0; i < all.size(); i++) {
      if (crop.is_crop && !rules.keeps(all[i], crop.window)) continue;
      boxes.push_back(all[i].seen_through(cut));
      indices.push_back(static_cast<int32_t>(i));
    }
  }
};

}  // namespace headrace
