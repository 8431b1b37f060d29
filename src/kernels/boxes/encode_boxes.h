// Matches boxes to anchors, as single-shot detectors are trained.
//
// Each box claims the anchor that it overlaps most. Any other anchor takes the box that it overlaps
// most, if that is above a threshold. All ties go to the later box or anchor.
#pragma once

#include <array>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "core/portable.h"
#include "kernels/common/job.h"

namespace headrace::kernels {

struct Corners {
  float left, top, right, bottom;

  // Like the one in `overlap_of`, this maximum also keeps the product from being fused with a sum.
  // Many anchors tie but for rounding, so every device must round alike.
  HEADRACE_HOST_DEVICE float area() const { return fmaxf((right - left) * (bottom - top), 0); }
};

struct Centred {
  float x, y, width, height;
};

HEADRACE_HOST_DEVICE Centred centred(const Corners& box) {
  return {0.5f * (box.left + box.right), 0.5f * (box.top + box.bottom), box.right - box.left,
          box.bottom - box.top};
}

// Intersection over union.
HEADRACE_HOST_DEVICE float overlap_of(const Corners& a, const Corners& b) {
  const float width = fminf(a.right, b.right) - fmaxf(a.left, b.left);
  const float height = fminf(a.bottom, b.bottom) - fmaxf(a.top, b.top);
  const float shared = fmaxf(fmaxf(width, 0) * height, 0);
  return shared / fmaxf(a.area() + b.area() - shared, FLT_MIN);
}

struct BoxEncoding {
  float threshold;
  bool as_offsets;
  Centred means, deviations;

  HEADRACE_HOST_DEVICE Centred unmatched(const Corners& anchor) const {
    return as_offsets ? Centred{} : centred(anchor);
  }

  HEADRACE_HOST_DEVICE Centred matched(const Corners& anchor, const Corners& box) const {
    const Centred from = centred(anchor), to = centred(box);
    if (!as_offsets) return to;
    return {((to.x - from.x) / from.width - means.x) / deviations.x,
            ((to.y - from.y) / from.height - means.y) / deviations.y,
            (logf(to.width / from.width) - means.width) / deviations.width,
            (logf(to.height / from.height) - means.height) / deviations.height};
  }
};

struct EncodeJob {
  const Corners* boxes;
  const int32_t* labels;
  int32_t count;
  Centred* anchor_boxes;
  int32_t* anchor_labels;
};

// Anchors, arranged for the CPU.
struct AnchorTable {
  static constexpr size_t kGroup = 16;

  // Consecutive anchors, a coordinate at a time. Unused places hold empty boxes.
  struct alignas(64) Group {
    std::array<float, kGroup> left, top, right, bottom, area;
  };

  AnchorTable() = default;
  AnchorTable(std::vector<Corners> list, const BoxEncoding& how);

  BoxEncoding encoding{};
  std::vector<Corners> anchors;
  std::vector<Centred> unmatched;
  std::vector<Group> groups;
  std::vector<Corners> bounds;  // of each group, which a box that misses them skips
};

void encode_boxes(const AnchorTable& table, const EncodeJob& job);

// The outputs must be aligned to 16 bytes.
void encode_boxes_batch(GpuQueue& gpu, const AnchorTable& table, std::span<const EncodeJob> jobs);

}  // namespace headrace::kernels
