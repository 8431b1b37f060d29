// experimental.median_blur: the median of the values under a rectangle.
#include "ops/filters/rank_filter.h"

namespace headrace {
namespace {

using kernels::filter::RankParams;
using kernels::filter::Reach;

constexpr int kMaxMedianWindow = 127;

struct MedianBlur {
  PerFrame<std::vector<int>> window_size;

  static void describe(Schema<MedianBlur>& s) {
    s.doc(
        "Removes specks and keeps edges: each pixel takes the median of a rectangle around it, in "
        "each channel. The image's outermost pixels are repeated.");
    describe_rank_input(s);
    s.arg(&MedianBlur::window_size, "window_size", {3, 3},
          "The rectangle's width and height: odd, from 1 to 127.");
  }

  Slices<RankParams> plan(Sample& sample) const {
    const FilteredAxes axes = declare_rank_output(sample);
    return axes.plan_slices([&](Frame frame) {
      const auto sizes = axes.for_each_axis(window_size(sample, frame), "window_size");
      for (const int size : sizes) {
        require(size % 2 == 1 && size <= kMaxMedianWindow,
                "`window_size` must be odd and from 1 to {}, got {}", kMaxMedianWindow, size);
      }
      axes.check_window({sizes[1], sizes[0]});
      return RankParams{RankParams::kMedian,
                        {.y = Reach::centred(sizes[1]),
                         .x = Reach::centred(sizes[0]),
                         .border = kernels::Border::kClamp}};
    });
  }
};

const auto registered = register_rank_filter<MedianBlur>("experimental__MedianBlur");

}  // namespace
}  // namespace headrace
