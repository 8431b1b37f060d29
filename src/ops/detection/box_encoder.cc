// BoxEncoder: gives each of a detector's anchors the box and label that it should predict.
#include <algorithm>
#include <cmath>

#include "kernels/boxes/encode_boxes.h"
#include "op/op.h"
#include "ops/detection/box_lists.h"

namespace headrace {
namespace {

struct BoxEncoder {
  std::vector<float> anchors, means, stds;
  float criteria;
  bool offset;
  kernels::AnchorTable table;

  static void describe(Schema<BoxEncoder>& s) {
    s.doc(
        "Gives each anchor a box and a label, for training a single-shot detector.\n\n"
        "Every box claims the anchor that it overlaps most. The other anchors take the box that "
        "they overlap most, if that exceeds `criteria`, and else keep their own place and get "
        "label 0. Returns the boxes, as centre x, centre y, width and height, and the labels.");
    s.input("boxes", "Float boxes: left, top, right, bottom.");
    s.input("labels", "An int32 for each box.");
    s.outputs(2);
    s.required(&BoxEncoder::anchors, "anchors", "Left, top, right and bottom of each anchor.");
    s.arg(&BoxEncoder::criteria, "criteria", 0.5f,
          "The intersection over union that a match must exceed, from 0 to 1.");
    s.arg(&BoxEncoder::offset, "offset", false,
          "Gives each box relative to its anchor: the centre's shift in anchor sizes, and the "
          "logarithms of the ratios of the sizes. Anchors without a box get zeros.");
    s.arg(&BoxEncoder::means, "means", {0, 0, 0, 0}, "Subtracted from the four offsets.");
    s.arg(&BoxEncoder::stds, "stds", {1, 1, 1, 1}, "Divide the four offsets, after `means`.");
    s.hint("scale", 1.0f, "No effect: a factor on both boxes and anchors cancels in the offsets.");
    s.init(&BoxEncoder::init);
  }

  void init(const Node& /*node*/) {
    const auto are_finite = [](const std::vector<float>& values) {
      return std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
    };
    require(criteria >= 0 && criteria <= 1, "`criteria` must be from 0 to 1, but it is {}",
            criteria);
    require(!anchors.empty() && anchors.size() % 4 == 0,
            "`anchors` needs 4 numbers for each anchor, but it has {}", anchors.size());
    require(are_finite(anchors), "`anchors` must be finite");
    require(means.size() == 4 && are_finite(means), "`means` must be 4 finite numbers");
    require(stds.size() == 4 && are_finite(stds) && std::ranges::count(stds, 0.0f) == 0,
            "`stds` must be 4 finite numbers other than 0");

    std::vector<kernels::Corners> list;
    for (size_t i = 0; i < anchors.size(); i += 4) {
      list.push_back({anchors[i], anchors[i + 1], anchors[i + 2], anchors[i + 3]});
    }
    table = {std::move(list),
             {criteria,
              offset,
              {means[0], means[1], means[2], means[3]},
              {stds[0], stds[1], stds[2], stds[3]}}};
  }

  void declare(Sample& sample) const {
    const Tensor &boxes = sample.input(0), &labels = sample.input(1);
    const int64_t count = count_flat_boxes(boxes);
    require(labels.dtype == DType::kInt32, "labels must be int32, but they are {}", labels.dtype);
    require(labels.shape.volume() == count && count <= INT32_MAX,
            "there are {} boxes, but the labels have shape {}", count, labels.shape);
    sample.set_output(0, {std::ssize(table.anchors), 4}, DType::kFloat32);
    sample.set_output(1, {std::ssize(table.anchors)}, DType::kInt32);
  }

  static kernels::EncodeJob job_of(const Sample& sample) {
    const Tensor& labels = sample.input(1);
    return {sample.input(0).as<const kernels::Corners>(), labels.as<const int32_t>(),
            static_cast<int32_t>(labels.shape.volume()), sample.output(0).as<kernels::Centred>(),
            sample.output(1).as<int32_t>()};
  }

  void run(Sample& sample) const {
    declare(sample);
    sample.allocate_output(0), sample.allocate_output(1);
    kernels::encode_boxes(table, job_of(sample));
  }

  void run(Batch& batch) const {
    batch.for_each([&](Sample& sample) { declare(sample); });
    if (batch.size() == 0) return;
    batch.allocate_output(0), batch.allocate_output(1);
    std::vector<kernels::EncodeJob> jobs(batch.size());
    for (int i = 0; i < batch.size(); i++) jobs[i] = job_of(batch[i]);
    kernels::encode_boxes_batch(batch.gpu(), table, jobs);
  }
};

const auto registered = register_by_device<BoxEncoder>("BoxEncoder");

}  // namespace
}  // namespace headrace
