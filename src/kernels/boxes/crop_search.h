// Looks for a random window that overlaps an image's boxes well enough.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/random.h"
#include "kernels/boxes/region.h"

namespace headrace::kernels {

// Whatever the rules say, a search gives up after this many windows, and on one threshold sooner.
constexpr int kMostCropAttempts = 100'000, kMostAttemptsPerThreshold = 10'000;

struct Interval {
  float low = 1, high = 1;
};

struct CropRules {
  std::vector<float> thresholds;  // one is drawn for each round of attempts
  bool may_keep_all = true;       // or, as one more choice, no crop
  int attempts_per_round = 1, total_attempts = kMostCropAttempts;

  bool by_share_of_box = false;  // thresholds are that, not the intersection over the union
  bool for_all_boxes = true;     // or one box above the threshold will do

  Interval scale;                  // of each side
  std::array<Interval, 3> aspect;  // x/y, x/z and y/z

  std::optional<float> least_share;  // of a box that stays; if unset, its centre decides
  bool needs_a_box = false;          // even in an image that has none

  bool keeps(const Region& box, const Region& window) const;
};

// What differs between samples. Sizes are in pixels, along x, y and z.
struct CropSpace {
  int axes = 2;
  std::array<int64_t, 3> size{1, 1, 1};
  std::optional<std::array<int64_t, 3>> fixed_window;  // replaces the rules' scale and aspect
};

struct CropChoice {
  Region window;
  std::array<float, 3> start{0, 0, 0}, extent{1, 1, 1};  // in pixels if the window is fixed
  bool is_crop = false;
  bool meets_rules = true;  // if not, it is the best that was tried
};

CropChoice search_crop(const CropRules& rules, const CropSpace& space,
                       std::span<const Region> boxes, Random random);

}  // namespace headrace::kernels
