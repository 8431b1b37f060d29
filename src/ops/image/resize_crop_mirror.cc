// resize_crop_mirror: resamples only the pixels that a crop of the resized image keeps.
#include <utility>

#include "op/op.h"
#include "ops/image/crop_window.h"
#include "ops/image/resample_options.h"
#include "ops/image/resize_geometry.h"

namespace headrace {
namespace {

template <bool kAntialiases>
struct ResizeCropMirror {
  ResizeGeometry geometry;
  ResampleOptions resampling;
  CropWindow window;
  PerSample<int> mirror;

  static void describe(Schema<ResizeCropMirror>& s) {
    s.doc(kAntialiases ? "Resizes, crops and then mirrors. Where the crop is larger than the "
                         "resized image, the edge repeats."
                       : "`resize_crop_mirror`, with `antialias` off by default.");
    s.input("images", "Of uint8, uint16, int16 or float32.")
        .layouts("HWC", "FHWC", "CHW", "FCHW", "CFHW", "DHWC", "FDHWC", "CDHW", "FCDHW", "CFDHW");
    s.types(like_input);
    s.include(&ResizeCropMirror::geometry);
    s.include(&ResizeCropMirror::resampling);
    s.include(&ResizeCropMirror::window);
    s.arg(&ResizeCropMirror::mirror, "mirror", 0,
          "The sum of 1 to swap left and right, 2 top and bottom, and 4 front and back.");
    for (ArgInfo& argument : s.schema().arguments) {
      if (argument.name == "antialias") argument.default_value = kAntialiases;
    }
  }

  kernels::ResampleParams plan(Sample& sample) const {
    const Layout layout = sample.layout(0);
    const SpatialAxes spatial(layout);
    Mappings mappings = geometry.map(sample, spatial, resampling.matches_pillow());
    Shape resized = sample.input(0).shape;
    for (int i = 0; i < spatial.count(); i++) resized[spatial[i]] = mappings[i].size;

    const Box crop = window(sample, resized, layout);
    const int frames = layout.find('F'), flips = mirror(sample);
    require(frames < 0 || crop.extent[frames] == resized[frames],
            "the crop has a depth, but the layout is {}: use `crop` to cut frames", layout);
    require(flips >= 0 && flips <= 7, "`mirror` must be from 0 to 7, and is {}", flips);
    for (int i = 0; i < spatial.count(); i++) {
      AxisMapping& mapping = mappings[i];
      mapping.kept = {crop.start[spatial[i]], crop.extent[spatial[i]]};
      if ((flips >> (spatial.count() - 1 - i) & 1) != 0) {
        std::swap(mapping.start, mapping.end);
        mapping.kept->first = mapping.size - mapping.kept->first - mapping.kept->count;
      }
    }
    return resampling.plan(sample, spatial, mappings);
  }
};

const auto registered = register_op<ResizeCropMirror<true>>("ResizeCropMirror");
const auto registered_fast_resize = register_op<ResizeCropMirror<false>>("FastResizeCropMirror");

}  // namespace
}  // namespace headrace
