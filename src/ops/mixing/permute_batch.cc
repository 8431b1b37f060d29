// PermuteBatch and BatchPermutation: reorder the samples of a batch, and draw such an order.
#include <array>
#include <numeric>

#include "kernels/arrays/collage.h"
#include "op/op.h"
#include "ops/mixing/batch_index.h"
#include "ops/tensor/batch_jobs.h"

namespace headrace::arrays {
namespace {

struct PermuteBatch {
  PerSample<std::vector<int>> indices;

  static void describe(Schema<PermuteBatch>& s) {
    s.doc("Reorders, repeats or drops samples: output `i` is input `indices[i]`.");
    s.backends({Backend::kCpu, Backend::kGpu});
    s.input("input", "Any tensors.");
    s.required(&PermuteBatch::indices, "indices",
               "A list as long as the batch, or a node with one number for each sample.");
  }

  void run(Batch& batch) const {
    const auto& list = indices.constant();
    require(!list || std::ssize(*list) == batch.size(),
            "`indices` has {} values, but {} samples reach this operator", list ? list->size() : 0,
            batch.size());
    const BatchIndex index(batch, "indices");
    std::vector<kernels::Collage> plans(batch.size());
    for (int i = 0; i < batch.size(); i++) {
      Sample sample = batch[i];
      const Tensor& source = index.input_at(list ? (*list)[i] : own_index(sample));
      sample.set_output_like(0, source);
      sample.output(0).source_info = source.source_info;
      plans[i].place(source);
    }
    run_plans(batch, 0, std::move(plans), kernels::assemble, kernels::assemble_batch);
  }

  int own_index(const Sample& sample) const {
    const std::vector<int> own = indices(sample);
    require(own.size() == 1, "`indices` must have one number for each sample, not {}", own.size());
    return own[0];
  }
};

struct BatchPermutation {
  bool allow_repetitions = false, no_fixed_points = false;
  PerSample<int> scope;

  static void describe(Schema<BatchPermutation>& s) {
    s.doc(
        "Gives each sample the position of a random one in its batch, as an int32 scalar. In a "
        "branch of a condition, the batch is that branch's samples.");
    s.random();
    s.arg(&BatchPermutation::allow_repetitions, "allow_repetitions", false,
          "Whether each sample draws by itself, so that positions may repeat.");
    s.arg(&BatchPermutation::no_fixed_points, "no_fixed_points", false,
          "Whether no sample may get its own position, unless it is alone.");
    s.arg(&BatchPermutation::scope, "_scope",
          "In a branch of a condition, any node of that branch. Only its samples take part.");
  }

  void run(Batch& batch) const {
    Random random = batch[0].random();
    std::vector<int32_t> order(batch.size());
    while (!draw(random, order)) {
    }
    for (int i = 0; i < batch.size(); i++) batch[i].set_output(0, {}, DType::kInt32);
    batch.allocate_output(0);
    for (int i = 0; i < batch.size(); i++) *batch[i].output(0).as<int32_t>() = order[i];
  }

  // Gives up at a fixed point, which keeps the orders that have none equally likely. At least one
  // in three has none.
  bool draw(Random& random, std::vector<int32_t>& order) const {
    const int size = static_cast<int>(order.size());
    const bool avoids_own = no_fixed_points && size > 1;
    std::iota(order.begin(), order.end(), 0);
    for (int i = 0; i < size; i++) {
      if (allow_repetitions) {
        order[i] = static_cast<int>((i + avoids_own + random.below(size - avoids_own)) % size);
      } else {
        std::swap(order[i], order[i + random.below(size - i)]);
      }
      if (avoids_own && order[i] == i) return false;
    }
    return true;
  }
};

const auto registered = std::array{register_op<PermuteBatch>("PermuteBatch"),
                                   register_op<BatchPermutation>("BatchPermutation")};

}  // namespace
}  // namespace headrace::arrays
