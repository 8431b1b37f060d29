// experimental.dilate and experimental.erode: the largest or smallest value under a rectangle.
#include <algorithm>
#include <string>

#include "ops/filters/rank_filter.h"
#include "ops/tensor/border_mode.h"

namespace headrace {
namespace {

using kernels::Border;
using kernels::filter::RankParams;
using kernels::filter::Reach;

Reach mask_reach(int size, int anchor, int iterations, int64_t extent) {
  require(size >= 1, "`mask_size` must be at least 1, got {}", size);
  require(anchor >= -1 && anchor < size, "`anchor` must be -1 or less than the mask's {}, got {}",
          size, anchor);
  if (anchor < 0) anchor = size / 2;
  // Every border repeats itself within twice the extent, so reaching further finds nothing new.
  const auto repeated = [&](int64_t side) {
    return std::min({side * iterations, 2 * extent, kernels::filter::kMaxWindowElements});
  };
  const int64_t before = repeated(anchor), after = repeated(size - 1 - anchor);
  return {static_cast<int>(before + after + 1), static_cast<int>(before)};
}

template <RankParams::Pick kPick>
struct Morphology {
  PerFrame<std::vector<int>> mask_size, anchor;
  int iterations = 1;
  std::string border_mode;

  Border border = Border::kClamp;

  static void describe(Schema<Morphology>& s) {
    s.doc(kPick == RankParams::kLargest
              ? "Grows bright areas: each pixel takes the largest value under a rectangle."
              : "Shrinks bright areas: each pixel takes the smallest value under a rectangle.");
    describe_rank_input(s);
    s.arg(&Morphology::mask_size, "mask_size", {3, 3}, "The rectangle's width and height.");
    s.arg(&Morphology::anchor, "anchor", {-1, -1},
          "The x and y in the rectangle that lie over the pixel being made. -1 is the middle.");
    s.arg(
        &Morphology::iterations, "iterations", 1,
        "The rectangle reaches this many times as far from its anchor, as if applied repeatedly.");
    s.arg(&Morphology::border_mode, "border_mode", "constant",
          "What comes before abcd: a value that never wins for \"constant\", aaa for "
          "\"replicate\", cba for \"reflect\", dcb for \"reflect_101\" and bcd for \"wrap\".");
    s.init(&Morphology::init);
  }

  void init(const Node& /*node*/) {
    require(iterations >= 0, "`iterations` must not be negative, got {}", iterations);
    border = border_named(border_mode);
    // A constant that never wins gives what repeating the edge gives, as the mask holds the edge
    // too.
    if (border == Border::kConstant) border = Border::kClamp;
  }

  Slices<RankParams> plan(Sample& sample) const {
    const FilteredAxes axes = declare_rank_output(sample);
    return axes.plan_slices([&](Frame frame) {
      const auto sizes = axes.for_each_axis(mask_size(sample, frame), "mask_size");
      const auto anchors = axes.for_each_axis(anchor(sample, frame), "anchor");
      const Reach x = mask_reach(sizes[0], anchors[0], iterations, axes.extent(1));
      const Reach y = mask_reach(sizes[1], anchors[1], iterations, axes.extent(0));
      axes.check_window({y.size, x.size});
      return RankParams{kPick, {.y = y, .x = x, .border = border}};
    });
  }
};

const auto registered_dilate =
    register_rank_filter<Morphology<RankParams::kLargest>>("experimental__Dilate");
const auto registered_erode =
    register_rank_filter<Morphology<RankParams::kSmallest>>("experimental__Erode");

}  // namespace
}  // namespace headrace
