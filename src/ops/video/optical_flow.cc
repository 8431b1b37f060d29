// optical_flow: the motion between neighbouring frames, from the GPU's engine for that.
#include <map>
#include <memory>
#include <utility>

#include "core/rounding.h"
#include "kernels/flow/flow.h"
#include "op/op.h"

namespace headrace {
namespace {

struct OpticalFlow {
  static constexpr size_t kMostEngines = 8;

  int output_grid = 4, hint_grid = 4;
  float preset = 0;
  bool enable_temporal_hints = false, enable_external_hints = false;
  ImageType image_type = ImageType::kRgb;

  // By height and width. They serve one batch at a time, which is why `run` is not const.
  std::map<std::pair<int64_t, int64_t>, std::shared_ptr<kernels::FlowEngine>> engines;

  static void describe(Schema<OpticalFlow>& s) {
    s.doc(
        "Finds the motion between neighbouring frames, on the GPU's optical flow engine.\n\n"
        "For each frame but the first, it gives a grid of float32 vectors, x and then y, in "
        "pixels. A vector leads from its cell to where that was in the frame before.");
    s.backends({Backend::kGpu});
    s.input("frames", "At least two, as uint8.").layouts("FHWC");
    s.input("hints",
            "With `enable_external_hints`: guesses of the vectors as float32, on a grid of "
            "`hint_grid`, for each frame. Those of the first are not used.")
        .layouts("FHWC")
        .optional();
    s.types([](Types& t) { t.output(0) = EdgeType::of(DType::kFloat32, Layout("FHWC")); });
    s.arg(&OpticalFlow::output_grid, "output_grid", 4, "The side of a cell in pixels: 1, 2 or 4.");
    s.renamed("output_format", "output_grid");
    s.arg(&OpticalFlow::hint_grid, "hint_grid", 4, "The same for the hints: 1, 2, 4 or 8.");
    s.arg(&OpticalFlow::preset, "preset", 0.f, "0 is best, 0.5 faster and 1 fastest.");
    s.arg(&OpticalFlow::enable_temporal_hints, "enable_temporal_hints", false,
          "Starts from the vectors of the sample's frame before.");
    s.arg(&OpticalFlow::enable_external_hints, "enable_external_hints", false,
          "Starts from the second input.");
    s.arg(&OpticalFlow::image_type, "image_type", ImageType::kRgb, "RGB, BGR or GRAY.");
    s.init(&OpticalFlow::init);
  }

  void init(const Node& node) const {
    require(output_grid == 1 || output_grid == 2 || output_grid == 4,
            "`output_grid` must be 1, 2 or 4, not {}", output_grid);
    require(hint_grid == 1 || hint_grid == 2 || hint_grid == 4 || hint_grid == 8,
            "`hint_grid` must be 1, 2, 4 or 8, not {}", hint_grid);
    require(preset >= 0 && preset <= 1, "`preset` must be from 0 to 1, not {}", preset);
    require(image_type == ImageType::kRgb || image_type == ImageType::kBgr ||
                image_type == ImageType::kGray,
            "`image_type` must be RGB, BGR or GRAY");
    require(enable_external_hints == (node.inputs.size() == 2),
            "`enable_external_hints` and the second input need each other");
  }

  int channels() const { return image_type == ImageType::kGray ? 1 : 3; }

  static Shape grid_of(int64_t frames, const Shape& input, int side) {
    return {frames, divide_up(input[1], side), divide_up(input[2], side), 2};
  }

  void plan(Sample& sample) {
    const Tensor& in = sample.input(0);
    sample.layout(0);
    require(in.dtype == DType::kUint8 && in.shape[0] > 1 && in.shape[3] == channels(),
            "the input must be two or more uint8 frames of {} channel(s), but is {} of shape {}",
            channels(), in.dtype, in.shape);
    if (enable_external_hints) {
      const Tensor& hints = sample.input(1);
      const Shape wanted = grid_of(in.shape[0], in.shape, hint_grid);
      require(hints.dtype == DType::kFloat32 && hints.shape == wanted,
              "the hints must be float32 of shape {}, but are {} of shape {}", wanted, hints.dtype,
              hints.shape);
    }
    auto& engine = engines[{in.shape[1], in.shape[2]}];
    if (!engine) {
      engine = std::make_shared<kernels::FlowEngine>(
          kernels::FlowSettings{narrow_to_int(in.shape[2]), narrow_to_int(in.shape[1]), output_grid,
                                hint_grid, preset, channels() == 1, enable_external_hints});
    }
    sample.set_output(0, grid_of(in.shape[0] - 1, in.shape, output_grid), DType::kFloat32,
                      Layout("FHWC"));
  }

  void run(Batch& batch) {
    if (engines.size() > kMostEngines) engines.clear();
    batch.for_each([&](Sample& sample) { plan(sample); });
    if (batch.size() == 0) return;
    batch.allocate_output(0);
    for (int i = 0; i < batch.size(); i++) {
      const Sample sample = batch[i];
      const Tensor& in = sample.input(0);
      for (int64_t frame = 1; frame < in.shape[0]; frame++) {
        const kernels::FlowJob job{
            slice_of(in, 1, frame - 1).as<uint8_t>(),
            slice_of(in, 1, frame).as<uint8_t>(),
            channels(),
            image_type == ImageType::kBgr,
            enable_external_hints ? slice_of(sample.input(1), 1, frame).as<float>() : nullptr,
            enable_temporal_hints && frame > 1,
            slice_of(sample.output(0), 1, frame - 1).as<float>()};
        HEADRACE_IF_CUDA(kernels::queue_flow)
        (batch.gpu(), *engines.at({in.shape[1], in.shape[2]}), job);
      }
    }
  }

  // No sample's result depends on another's.
  static std::string save_state() { return {}; }
  static void restore_state(std::string_view /*state*/) {}
};

const auto registered = register_op<OpticalFlow>("OpticalFlow");

}  // namespace
}  // namespace headrace
