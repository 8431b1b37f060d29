// Mixup: blends each image and its label with another's (Zhang et al., arXiv:1710.09412).
#include "kernels/arrays/blend.h"
#include "kernels/arrays/collage.h"
#include "op/op.h"
#include "ops/mixing/mixing.h"
#include "ops/tensor/batch_jobs.h"

namespace headrace::arrays {
namespace {

struct Mixup {
  Mixing mixing;

  static void describe(Schema<Mixup>& s) {
    s.doc(
        "Blends each image with the one before it in the batch, and the first with the last. "
        "Returns the images, and float32 labels with a weight for each class.");
    s.input("images", "Tensors of one shape, in uint8, float16 or float32.");
    s.include(&Mixup::mixing);
  }

  void run(Batch& batch) const {
    const std::vector<Mixing::Pair> pairs = mixing.pair_up(batch);
    if (pairs.empty()) return;
    const DType dtype = batch[0].input(0).dtype;
    require(kernels::can_blend(dtype), "the images are {}, and must be uint8, float16 or float32",
            dtype);
    batch.allocate_output(0);

    std::vector<kernels::Job<kernels::BlendParams>> blends;
    std::vector<kernels::Job<kernels::Collage>> copies;
    for (int i = 0; i < batch.size(); i++) {
      const Sample sample = batch[i], partner = batch[pairs[i].partner];
      if (pairs[i].share < 1) {
        blends.push_back(
            {sample.input(0), sample.output(0), {partner.input(0).data, pairs[i].share}});
      } else {
        copies.push_back({sample.input(0), sample.output(0), {}});
        copies.back().params.place(sample.input(0));
      }
    }
    run_jobs(batch, blends, kernels::blend, HEADRACE_IF_CUDA(kernels::blend_batch));
    run_jobs(batch, copies, kernels::assemble, kernels::assemble_batch);
    Mixing::write_labels(batch, pairs);
  }
};

const auto registered = register_op<Mixup>("Mixup");

}  // namespace
}  // namespace headrace::arrays
