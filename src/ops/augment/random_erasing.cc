// random_erasing: covers random boxes, as torchvision and timm do.
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "kernels/random/erasing.h"
#include "op/op.h"

namespace headrace {
namespace {

struct RandomErasing {
  static constexpr int kAttempts = 10, kMostBoxes = 1000;

  float probability;
  std::vector<float> area, aspect, fill;
  std::vector<int> count;
  std::string mode;

  static void describe(Schema<RandomErasing>& s) {
    s.doc(
        "Covers random boxes of an image. A box is drawn up to ten times, until it is smaller than "
        "the image both ways. DALI has no such operator.");
    s.random();
    s.input("images", "Of uint8, float16 or float32, with up to four channels.")
        .layouts("CHW", "HWC");
    s.types(like_input);
    s.arg(&RandomErasing::probability, "probability", 0.5f,
          "The chance that an image is erased at all.");
    s.arg(&RandomErasing::area, "area", {0.02f, 0.33f},
          "Least and greatest share of the image that the boxes cover together; drawn uniformly.");
    s.arg(&RandomErasing::aspect, "aspect_ratio", {0.3f, 3.3f},
          "Least and greatest height / width of a box; its logarithm is drawn uniformly.");
    s.arg(&RandomErasing::count, "count", {1, 1}, "Least and greatest number of boxes.");
    s.arg(&RandomErasing::mode, "mode", "constant",
          R"("constant" gives a box `fill_values`. "color" draws a standard normal value for each )"
          R"(of its channels, and "noise" for each of its elements.)");
    s.arg(&RandomErasing::fill, "fill_values", {0}, "One value, or one for each channel.");
    s.init(&RandomErasing::init);
  }

  void init(const Node& node) const {
    const auto is_range = [](const auto& range, double lowest, double highest) {
      return range.size() == 2 && range[0] >= lowest && range[0] <= range[1] && range[1] <= highest;
    };
    require(probability >= 0 && probability <= 1, "`probability` must be from 0 to 1, and is {}",
            probability);
    require(is_range(area, 0, 1), "`area` must be two rising values from 0 to 1");
    require(is_range(aspect, 1e-6, 1e6), "`aspect_ratio` must be two rising, positive values");
    require(is_range(count, 0, kMostBoxes), "`count` must be two rising values from 0 to {}",
            kMostBoxes);
    require(mode == "constant" || mode == "color" || mode == "noise",
            R"(`mode` is "{}", and must be "constant", "color" or "noise")", mode);
    require(mode == "constant" || !node.has_argument("fill_values"),
            R"(`fill_values` needs mode="constant")");
  }

  kernels::ErasingParams plan(Sample& sample) const {
    const Tensor& input = sample.input(0);
    const Layout layout = sample.layout(0);
    const int64_t channels = input.shape[layout.find('C')];
    const bool is_float = input.dtype == DType::kFloat32 || input.dtype == DType::kFloat16;
    require(is_float || input.dtype == DType::kUint8,
            "the input must be uint8, float16 or float32, and is {}", input.dtype);
    require(is_float || mode == "constant", R"(mode "{}" needs a floating-point input)", mode);
    require(channels <= kernels::ErasedBox::kMostChannels,
            "the image has {} channels, and may have four", channels);
    require(fill.size() == 1 || std::ssize(fill) == channels,
            "`fill_values` has {} values for {} channels", fill.size(), channels);
    sample.set_output(0, input.shape, input.dtype, layout);

    kernels::ErasingParams params{layout[0] == 'C'};
    Random random = sample.random();
    if (random.unit_double() >= probability || channels == 0) return params;
    const int boxes = count[0] + static_cast<int>(random.below(count[1] - count[0] + 1));
    for (int i = 0; i < boxes; i++) {
      const auto box = draw_box(random, narrow_to_int(input.shape[layout.find('H')]),
                                narrow_to_int(input.shape[layout.find('W')]), boxes);
      if (box) params.boxes.push_back(*box);
    }
    return params;
  }

  std::optional<kernels::ErasedBox> draw_box(Random& random, int height, int width,
                                             int boxes) const {
    for (int attempt = 0; attempt < kAttempts; attempt++) {
      const double pixels =
          std::lerp(double{area[0]}, area[1], random.unit_double()) * height * width / boxes;
      const double ratio =
          aspect[0] * std::pow(double{aspect[1]} / aspect[0], random.unit_double());
      const double rows = std::nearbyint(std::sqrt(pixels * ratio)),
                   columns = std::nearbyint(std::sqrt(pixels / ratio));
      if (rows >= height || columns >= width) continue;

      kernels::ErasedBox box{
          0, 0, static_cast<int>(rows), static_cast<int>(columns), mode == "noise", random.bits()};
      box.top = static_cast<int>(random.below(height - box.height + 1));
      box.left = static_cast<int>(random.below(width - box.width + 1));
      for (size_t c = 0; c < box.color.size(); c++) box.color[c] = fill[c % fill.size()];
      if (mode == "color") box.color = kernels::four_normals(box.stream, 0);
      return box;
    }
    return std::nullopt;
  }
};

const auto registered = register_op<RandomErasing, kernels::ErasingParams>(
    "RandomErasing", kernels::erase_boxes, HEADRACE_IF_CUDA(kernels::erase_boxes_batch));

}  // namespace
}  // namespace headrace
