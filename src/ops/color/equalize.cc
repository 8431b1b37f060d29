// Equalize: flattens the histogram of each channel of each frame.
#include "kernels/color/equalize.h"

#include "op/op.h"

namespace headrace {
namespace {

struct Equalize {
  static constexpr int64_t kMostChannels = 1 << 16;

  static void describe(Schema<Equalize>& s) {
    s.doc(
        "Equalises the histogram of each channel of each frame, as OpenCV does. A channel with "
        "only one level stays as it is.");
    s.alias("experimental__Equalize");
    s.input("input", "Images or videos of uint8.")
        .layouts("HW", "HWC", "CHW", "FHW", "FHWC", "FCHW");
  }

  Slices<kernels::EqualizeParams> plan(Sample& sample) const {
    const Tensor& input = sample.input(0);
    const Layout layout = sample.layout(0);
    if (input.dtype != DType::kUint8) {
      fail(ErrorKind::kType, "the input must be uint8, got {}", input.dtype);
    }
    const int rows = layout.find('H');
    const int64_t channels = rows + 2 < input.rank() ? input.shape[rows + 2] : 1;
    require(channels <= kMostChannels && input.shape[rows] * input.shape[rows + 1] <= UINT32_MAX,
            "an image may have {} channels and {} pixels at most, got shape {}", kMostChannels,
            UINT32_MAX, input.shape);
    sample.set_output(0, input.shape, input.dtype, layout);
    return {rows, {{static_cast<int>(channels)}}};
  }
};

const auto registered = register_op<Equalize, kernels::EqualizeParams>(
    "Equalize", kernels::equalize, HEADRACE_IF_CUDA(kernels::equalize_batch));

}  // namespace
}  // namespace headrace
