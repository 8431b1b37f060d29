// SequenceRearrange: reorders, repeats or drops frames.
#include "kernels/arrays/join.h"
#include "op/op.h"
#include "ops/tensor/new_axis.h"

namespace headrace::arrays {
namespace {

struct SequenceRearrange {
  PerSample<std::vector<int>> new_order;

  static void describe(Schema<SequenceRearrange>& s) {
    s.doc("Reorders, repeats or drops the frames of a sequence.");
    s.input("input", "Sequences, whose first axis is their frames.");
    s.required(&SequenceRearrange::new_order, "new_order",
               "For each frame of the output, the frame of the input that it is.");
  }

  kernels::JoinParams plan(Sample& sample) const {
    const Tensor& input = sample.input(0);
    require_frames(input);
    const std::vector<int> order = new_order(sample);
    Shape shape = input.shape;
    shape[0] = std::ssize(order);
    sample.set_output(0, shape, input.dtype, input.layout);

    kernels::JoinParams params;
    for (const int index : order) {
      require(index >= 0 && index < input.shape[0], "`new_order` has {}, but there are {} frames",
              index, input.shape[0]);
      const std::span<const uint8_t> frame = slice_of(input, 1, index).raw();
      if (!frame.empty()) params.parts.push_back({frame.data(), std::ssize(frame)});
    }
    return params;
  }
};

const auto registered = register_op<SequenceRearrange>("SequenceRearrange", kernels::join_parts,
                                                       HEADRACE_IF_CUDA(kernels::join_parts_batch));

}  // namespace
}  // namespace headrace::arrays
