#include "exec/fused_branches.h"

#include <utility>

#include "core/portable.h"
#include "core/rounding.h"
#include "exec/iteration.h"
#include "op/shared_launches.h"

namespace headrace {
namespace {

constexpr size_t kOutputAlignment = 256;

// One block for the outputs of all branches. The samples that each branch gets vary from batch to
// batch, so blocks of their own would leave the pool holding many sizes.
class OutputBlock {
 public:
  OutputBlock(GpuQueue& gpu, size_t bytes)
      : pool_(gpu.device_pool()), block_(pool_.acquire(bytes, gpu.stream())) {}
  OutputBlock(const OutputBlock&) = delete;
  OutputBlock& operator=(const OutputBlock&) = delete;
  ~OutputBlock() { pool_.lend(nullptr, 0); }  // withdraws an offer that nothing has fitted

  // The pool gives these to the next request that they fit. An earlier offer ends.
  void offer(size_t bytes) {
    const auto pass_on_users = [block = block_](std::span<const gpu::Stream> users) {
      for (const gpu::Stream stream : users) block->used_on(stream);
    };
    pool_.lend(
        std::make_shared<Buffer>(block_->data() + used_, bytes, block_->place(), pass_on_users), 1);
    used_ += bytes;
  }

 private:
  Pool& pool_;
  BufferPtr block_;
  size_t used_ = 0;
};

class FusedBranches final : public BatchOperator {
 public:
  FusedBranches(int image_edge, std::vector<FusedBranch> branches)
      : image_edge_(image_edge), branches_(std::move(branches)) {}

  void run(Batch& all) override {
    auto& iteration = dynamic_cast<Iteration&>(all.workspace());
    std::vector<Batch> batches;
    size_t bytes = 0;
    for (const FusedBranch& branch : branches_) {
      bytes += expected_bytes(batches.emplace_back(iteration.live_batch(branch.tasks.back())));
    }
    OutputBlock block(all.gpu(), bytes);

    SharedLaunches launches;
    std::vector<kernels::ByteMapJob> byte_maps;
    for (size_t i = 0; i < branches_.size(); i++) {
      const auto& [tasks, formula] = branches_[i];
      Batch& batch = batches[i];
      if (batch.size() == 0) continue;
      all.enter(batch.node());
      block.offer(expected_bytes(batch));
      if (!formula) {
        tasks.back().as<SharingOperator>()->plan(batch, launches);
      } else if (!formula->plan(batch, byte_maps)) {
        run_as_written(iteration, all, tasks);
      }
    }
    launches.launch(all.gpu());
    HEADRACE_IF_CUDA(kernels::map_bytes_batch)(all.gpu(), byte_maps);
  }

 private:
  // In the queue's memory. A branch's output is as a rule as large as its input.
  size_t expected_bytes(const Batch& batch) const {
    if (&batch.workspace().pool(batch.node().outputs[0]) != &batch.gpu().device_pool()) return 0;
    size_t bytes = 0;
    for (int i = 0; i < batch.size(); i++) bytes += batch[i].edge(image_edge_).bytes();
    return round_up(bytes, kOutputAlignment);
  }

  static void run_as_written(Iteration& iteration, Batch& all, const std::vector<Task>& tasks) {
    for (const Task& task : tasks) {
      all.enter(*task.node);
      run_by_itself(task, iteration.live_batch(task));
    }
    for (size_t i = 0; i + 1 < tasks.size(); i++) iteration.release_all(tasks[i].writes);
  }

  static void run_by_itself(const Task& task, Batch batch) {
    if (batch.size() == 0) return;
    if (auto* op = task.as<BatchOperator>()) return op->run(batch);
    const auto& upload = *task.as<MixedOperator>();
    std::vector<std::unique_ptr<MixedOperator::Prepared>> owned;
    std::vector<MixedOperator::Prepared*> prepared;
    batch.for_each([&](Sample& sample) {
      prepared.push_back(owned.emplace_back(upload.prepare(sample, false)).get());
    });
    upload.launch(batch, prepared);
  }

  int image_edge_;
  std::vector<FusedBranch> branches_;
};

}  // namespace

std::unique_ptr<Operator> make_fused_branches(int image_edge, std::vector<FusedBranch> branches) {
  return std::make_unique<FusedBranches>(image_edge, std::move(branches));
}

}  // namespace headrace
