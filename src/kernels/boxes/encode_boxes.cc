#include "kernels/boxes/encode_boxes.h"

#include <algorithm>

#include "core/simd_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/boxes/encode_boxes.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Lists the anchors that overlap `box` by more than the threshold, with their overlaps, and returns
// how many there are. Most anchors are neither among those nor the best, and cost no scalar work.
size_t scan_anchors(const AnchorTable& table, const Corners& box, int32_t* anchors, float* overlaps,
                    int32_t* best_anchor) {
  constexpr size_t kGroup = AnchorTable::kGroup;
  const hn::CappedTag<float, kGroup> d;
  const auto left = hn::Set(d, box.left), top = hn::Set(d, box.top);
  const auto right = hn::Set(d, box.right), bottom = hn::Set(d, box.bottom);
  const auto area = hn::Set(d, box.area()), zero = hn::Zero(d), tiny = hn::Set(d, FLT_MIN);
  const float threshold = table.encoding.threshold;

  size_t count = 0;
  float best = FLT_MIN;  // above zero, so that no unused place wins
  *best_anchor = static_cast<int32_t>(table.anchors.size()) - 1;  // if all tie at zero
  for (size_t g = 0; g < table.groups.size(); g++) {
    const Corners& all = table.bounds[g];
    if (all.top >= box.bottom || all.bottom <= box.top) continue;
    if (all.left >= box.right || all.right <= box.left) continue;

    const AnchorTable::Group& group = table.groups[g];
    for (size_t lane = 0; lane < kGroup; lane += hn::Lanes(d)) {
      const auto width = hn::Sub(hn::Min(right, hn::Load(d, &group.right[lane])),
                                 hn::Max(left, hn::Load(d, &group.left[lane])));
      const auto height = hn::Sub(hn::Min(bottom, hn::Load(d, &group.bottom[lane])),
                                  hn::Max(top, hn::Load(d, &group.top[lane])));
      const auto shared = hn::Max(hn::Mul(hn::Max(width, zero), height), zero);
      const auto either = hn::Sub(hn::Add(area, hn::Load(d, &group.area[lane])), shared);
      const auto overlap = hn::Div(shared, hn::Max(either, tiny));

      const auto is_above = hn::Gt(overlap, hn::Set(d, threshold));
      if (hn::AllFalse(d, hn::Or(is_above, hn::Ge(overlap, hn::Set(d, best))))) continue;

      HWY_ALIGN float values[kGroup];
      hn::Store(overlap, d, values);
      for (size_t i = 0; i < hn::Lanes(d); i++) {
        const auto anchor = static_cast<int32_t>(g * kGroup + lane + i);
        anchors[count] = anchor, overlaps[count] = values[i];
        count += values[i] > threshold ? 1 : 0;
        if (values[i] >= best) best = values[i], *best_anchor = anchor;
      }
    }
  }
  return count;
}

}  // namespace
}  // namespace headrace::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::kernels {

HWY_EXPORT(scan_anchors);

void encode_boxes(const AnchorTable& table, const EncodeJob& job) {
  constexpr float kClaimed = FLT_MAX;
  const size_t total = table.anchors.size();
  std::copy_n(table.unmatched.data(), total, job.anchor_boxes);
  std::fill_n(job.anchor_labels, total, 0);

  thread_local std::vector<float> taken, overlaps;  // `taken` is the overlap of an anchor's box
  thread_local std::vector<int32_t> anchors;
  taken.assign(total, 0.0f);
  overlaps.resize(total + 1), anchors.resize(total + 1);

  for (int32_t box = 0; box < job.count; box++) {
    const auto offer = [&](int32_t anchor, float overlap) {
      if (overlap < taken[anchor]) return;
      taken[anchor] = overlap;
      job.anchor_boxes[anchor] = table.encoding.matched(table.anchors[anchor], job.boxes[box]);
      job.anchor_labels[anchor] = job.labels[box];
    };
    int32_t best = 0;
    const size_t count = HWY_DYNAMIC_DISPATCH(scan_anchors)(table, job.boxes[box], anchors.data(),
                                                            overlaps.data(), &best);
    offer(best, kClaimed);
    for (size_t i = 0; i < count; i++) offer(anchors[i], overlaps[i]);
  }
}

}  // namespace headrace::kernels
#endif
