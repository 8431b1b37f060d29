// ElementExtract: makes an output of each chosen frame.
#include <algorithm>

#include "op/op.h"
#include "ops/tensor/batch_jobs.h"
#include "ops/tensor/new_axis.h"

namespace headrace::arrays {
namespace {

struct ElementExtract {
  std::vector<int> element_map;

  static void describe(Schema<ElementExtract>& s) {
    s.doc("Takes frames out of a sequence, and gives each as an output of its own.");
    s.input("input", "Sequences, whose first axis is their frames.");
    s.required(&ElementExtract::element_map, "element_map", "The frame for each output.");
    s.schema().num_outputs = [](const OpSpec& spec) {
      const auto& frames = std::get<std::vector<int64_t>>(spec.arguments.at("element_map"));
      if (frames.empty()) fail(ErrorKind::kValue, "`element_map` is empty");
      return static_cast<int>(frames.size());
    };
  }

  static CopyTraits traits() { return {.drops_axes = true}; }

  kernels::CopyParams plan(Sample& sample, int output = 0) const {
    const Tensor& input = sample.input(0);
    require_frames(input);
    const int frame = element_map[output];
    require(frame >= 0 && frame < input.shape[0], "`element_map` has {}, but there are {} frames",
            frame, input.shape[0]);
    const View element = slice_of(input, 1, 0);
    sample.set_output(output, element.shape, input.dtype, element.layout);

    auto params = kernels::CopyParams::identity(input.shape);
    params.axes[0] = {0, frame, 1, 0, 1};
    std::rotate(params.axes.begin(), params.axes.begin() + 1, params.axes.begin() + input.rank());
    params.dropped = 1;
    return params;
  }

  void run(Sample& sample) const {
    for (int output = 0; output < std::ssize(element_map); output++) {
      kernels::CopyParams params = plan(sample, output);
      kernels::copy({sample.input(0), sample.allocate_output(output), std::move(params)});
    }
  }

  void run(Batch& batch) const {
    for (int output = 0; output < std::ssize(element_map); output++) {
      std::vector<kernels::CopyParams> plans;
      batch.for_each([&](Sample& sample) { plans.push_back(plan(sample, output)); });
      run_plans(batch, output, std::move(plans), kernels::copy, kernels::copy_batch);
    }
  }
};

// A single frame is taken in one pass with the operators around it.
const auto registered = register_wrapped<ElementExtract>(
    "ElementExtract", {Backend::kCpu, Backend::kGpu}, [](ElementExtract op, const Node& node) {
      if (op.element_map.size() == 1) return wrap_in<AsFusable>(std::move(op), node);
      return node.backend() == Backend::kCpu ? wrap_in<AsSampleOperator>(std::move(op), node)
                                             : wrap_in<AsBatchOperator>(std::move(op), node);
    });

}  // namespace
}  // namespace headrace::arrays
