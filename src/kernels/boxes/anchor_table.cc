#include <algorithm>
#include <utility>

#include "kernels/boxes/encode_boxes.h"

namespace headrace::kernels {

AnchorTable::AnchorTable(std::vector<Corners> list, const BoxEncoding& how)
    : encoding(how), anchors(std::move(list)) {
  for (size_t i = 0; i < anchors.size(); i++) {
    const Corners& anchor = anchors[i];
    unmatched.push_back(encoding.unmatched(anchor));

    const size_t lane = i % kGroup;
    if (lane == 0) groups.emplace_back(), bounds.push_back(anchor);
    Group& group = groups.back();
    group.left[lane] = anchor.left, group.top[lane] = anchor.top;
    group.right[lane] = anchor.right, group.bottom[lane] = anchor.bottom;
    group.area[lane] = anchor.area();

    Corners& all = bounds.back();
    all = {std::min(all.left, anchor.left), std::min(all.top, anchor.top),
           std::max(all.right, anchor.right), std::max(all.bottom, anchor.bottom)};
  }
}

}  // namespace headrace::kernels
