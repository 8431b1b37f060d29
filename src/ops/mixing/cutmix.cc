// Cutmix: replaces a box of each image with another's (Yun et al., arXiv:1905.04899).
#include <algorithm>
#include <cmath>

#include "kernels/arrays/collage.h"
#include "op/op.h"
#include "ops/mixing/mixing.h"
#include "ops/tensor/batch_jobs.h"

namespace headrace::arrays {
namespace {

struct Cutmix {
  Mixing mixing;

  static void describe(Schema<Cutmix>& s) {
    s.doc(
        "Takes a random box of each image from the one before it in the batch, and for the first "
        "from the last. Returns the images, and float32 labels that weigh each class by its "
        "area.");
    s.input("images", "Images or videos of one shape.").layouts("HWC", "HW", "CHW", "FHWC", "FCHW");
    s.include(&Cutmix::mixing);
  }

  void run(Batch& batch) const {
    std::vector<Mixing::Pair> pairs = mixing.pair_up(batch);
    std::vector<kernels::Collage> plans(pairs.size());
    for (int i = 0; i < batch.size(); i++) {
      const Sample sample = batch[i], partner = batch[pairs[i].partner];
      const Shape& shape = sample.input(0).shape;
      const Box box = draw_box(pairs[i], shape, sample.layout(0));
      plans[i].place(sample.input(0));
      plans[i].patches.push_back({box, partner.input(0), box.start});
      const auto whole = static_cast<double>(std::max<int64_t>(shape.volume(), 1));
      pairs[i].share = static_cast<float>(1 - static_cast<double>(box.extent.volume()) / whole);
    }
    run_plans(batch, 0, std::move(plans), kernels::assemble, kernels::assemble_batch);
    Mixing::write_labels(batch, pairs);
  }

  // The box has the image's proportions and its centre anywhere, so the edges may trim it.
  static Box draw_box(Mixing::Pair& pair, const Shape& shape, Layout layout) {
    Box box{Shape::filled(shape.rank(), 0), shape};
    const double reach = std::sqrt(1.0 - pair.share) / 2;
    for (const char letter : {'H', 'W'}) {
      const int axis = layout.find(letter);
      const auto centre = static_cast<int64_t>(pair.random.below(shape[axis]));
      const auto half = static_cast<int64_t>(reach * static_cast<double>(shape[axis]));
      box.start[axis] = std::max<int64_t>(centre - half, 0);
      box.extent[axis] = std::min(centre + half, shape[axis]) - box.start[axis];
    }
    return box;
  }
};

const auto registered = register_op<Cutmix>("Cutmix");

}  // namespace
}  // namespace headrace::arrays
