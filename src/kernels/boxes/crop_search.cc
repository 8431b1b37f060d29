#include "kernels/boxes/crop_search.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace headrace::kernels {
namespace {

constexpr std::array<std::pair<int, int>, 3> kAxisPairs{{{0, 1}, {0, 2}, {1, 2}}};

CropChoice draw_fixed_window(const CropSpace& space, Random& random) {
  CropChoice crop{.is_crop = true};
  for (int axis = 0; axis < space.axes; axis++) {
    const int64_t extent = (*space.fixed_window)[axis], spare = space.size[axis] - extent;
    const auto step = static_cast<int64_t>(random.below(std::abs(spare) + 1));
    crop.start[axis] = static_cast<float>(spare < 0 ? -step : step);
    crop.extent[axis] = static_cast<float>(extent);
    const auto size = static_cast<float>(space.size[axis]);
    crop.window.start[axis] = crop.start[axis] / size;
    crop.window.end[axis] = (crop.start[axis] + crop.extent[axis]) / size;
  }
  return crop;
}

// Sides are drawn alone, so they would never hit an exact ratio: those are imposed, keeping the
// longest side. Returns whether all ratios then hold.
bool fit_aspect(const CropRules& rules, const CropSpace& space, std::array<float, 3>& extent) {
  const int pairs = space.axes == 2 ? 1 : 3;
  const auto longest = [&] { return *std::max_element(extent.begin(), &extent[0] + space.axes); };
  const auto ratio = [&](int pair) {
    const auto [a, b] = kAxisPairs[pair];
    return extent[a] * static_cast<float>(space.size[a]) /
           (extent[b] * static_cast<float>(space.size[b]));
  };
  const auto is_exact = [&](int pair) { return rules.aspect[pair].low == rules.aspect[pair].high; };

  const float drawn = longest();
  if (!(drawn > 0)) return false;
  for (int pair = 0; pair < pairs; pair++) {
    if (!is_exact(pair)) continue;
    const float excess = ratio(pair) / rules.aspect[pair].low;
    // If x has settled z already, y must follow z.
    if (pair == 2 && is_exact(1)) {
      extent[1] /= excess;
    } else {
      extent[kAxisPairs[pair].second] *= excess;
    }
  }
  if (const float now = longest(); now != drawn) {
    for (int axis = 0; axis < space.axes; axis++) extent[axis] = extent[axis] / now * drawn;
  }

  for (int pair = 0; pair < pairs; pair++) {
    const float found = ratio(pair), slack = is_exact(pair) ? 1.0001f : 1.0f;
    if (!(found * slack >= rules.aspect[pair].low && found <= rules.aspect[pair].high * slack)) {
      return false;
    }
  }
  return true;
}

std::optional<CropChoice> draw_window(const CropRules& rules, const CropSpace& space,
                                      Random& random) {
  if (space.fixed_window) return draw_fixed_window(space, random);

  CropChoice crop{.is_crop = true};
  for (int axis = 0; axis < space.axes; axis++) {
    crop.extent[axis] =
        rules.scale.low + (rules.scale.high - rules.scale.low) * random.unit_float();
  }
  if (!fit_aspect(rules, space, crop.extent)) return std::nullopt;
  for (int axis = 0; axis < space.axes; axis++) {
    crop.start[axis] = (1 - crop.extent[axis]) * random.unit_float();
    crop.window.start[axis] = crop.start[axis];
    crop.window.end[axis] = crop.start[axis] + crop.extent[axis];
    if (!(crop.window.extent(axis) > 0)) return std::nullopt;
  }
  return crop;
}

// The figure that a threshold applies to. Once it is known to be below `of_interest`, any such
// value may come back.
float score_window(const CropRules& rules, std::span<const Region> boxes, const Region& window,
                   float of_interest) {
  float score = rules.for_all_boxes ? 1 : 0;
  for (const Region& box : boxes) {
    const float overlap =
        rules.by_share_of_box ? box.share_in(window) : box.intersection_over_union(window);
    score = rules.for_all_boxes ? std::min(score, overlap) : std::max(score, overlap);
    if (rules.for_all_boxes && score < of_interest) break;
  }
  return score;
}

}  // namespace

bool CropRules::keeps(const Region& box, const Region& window) const {
  if (!least_share) return box.has_centre_in(window);
  const float share = box.share_in(window);
  return share > 0 && share >= *least_share;
}

CropChoice search_crop(const CropRules& rules, const CropSpace& space,
                       std::span<const Region> boxes, Random random) {
  const size_t choices = rules.thresholds.size() + (rules.may_keep_all ? 1 : 0);
  CropChoice best;
  float best_score = -1;

  for (int left = std::min(rules.total_attempts, kMostCropAttempts); left > 0;) {
    const size_t choice = random.below(choices);
    if (choice == rules.thresholds.size()) return {};
    const float threshold = rules.thresholds[choice];

    const int attempts = std::min({rules.attempts_per_round, kMostAttemptsPerThreshold, left});
    left -= attempts;
    for (int attempt = 0; attempt < attempts; attempt++) {
      const auto crop = draw_window(rules, space, random);
      if (!crop) continue;
      if (boxes.empty() && !rules.needs_a_box) return *crop;

      const float score = score_window(rules, boxes, crop->window, std::min(threshold, best_score));
      const auto is_kept = [&](const Region& box) { return rules.keeps(box, crop->window); };
      if (score >= threshold && std::ranges::any_of(boxes, is_kept)) return *crop;
      if (score > best_score) best = *crop, best_score = score;
    }
  }
  best.meets_rules = false;
  return best;
}

}  // namespace headrace::kernels
