#include "graph/transfers.h"

#include <memory>
#include <vector>

#include "core/gpu_queue.h"
#include "core/portable.h"
#include "kernels/copy/copy.h"
#include "op/operator.h"
#include "op/types.h"

namespace headrace {
namespace {

void declare_like_input(Sample& sample) { sample.set_output_like(0, sample.input(0)); }

// The data travels in the batch's one pinned block.
class Upload final : public MixedOperator {
 public:
  std::unique_ptr<Prepared> prepare(Sample& sample, bool /*on_host*/) const override {
    declare_like_input(sample);
    auto staged = std::make_unique<Staged>();
    staged->address = sample.workspace().gpu().upload(sample.input(0).raw());
    return staged;
  }

  void launch(Batch& batch, std::span<Prepared* const> prepared) const override {
    std::vector<const void*> sources;
    sources.reserve(prepared.size());
    for (const Prepared* each : prepared) {
      sources.push_back(static_cast<const Staged*>(each)->address);
    }
    fill_gpu_output(batch, 0, sources);
  }

 private:
  struct Staged : Prepared {
    const void* address = nullptr;
  };
};

class Download final : public BatchOperator {
 public:
  void run(Batch& batch) override {
    batch.for_each(declare_like_input);
    batch.allocate_output(0);
    batch.gpu().launch([from = batch.input(0), to = batch[0].output(0).data](gpu::Stream stream) {
      from.copy_to(to, Place::host(), stream);
    });
  }
};

// Makes a GPU output one contiguous block.
class Pack final : public BatchOperator {
 public:
  void run(Batch& batch) override {
    const TensorList input = batch.input(0);
    if (input.is_contiguous() && !input.is_private()) return batch.share_output(0, input);
    batch.for_each(declare_like_input);
    std::vector<const void*> sources;
    sources.reserve(input.samples.size());
    for (const Tensor& sample : input.samples) sources.push_back(sample.data);
    fill_gpu_output(batch, 0, sources);
  }
};

template <class Op>
const OpSchema& schema_of(const char* name) {
  static const OpSchema* const schema = [name] {
    auto* made = new OpSchema{.name = name};  // workers may outlive static destructors
    made->shares_inputs = std::is_same_v<Op, Pack>;
    made->infer_types = like_input;
    made->make = [](const Node&) { return std::make_unique<Op>(); };
    return made;
  }();
  return *schema;
}

}  // namespace

const OpSchema& upload_schema() { return schema_of<Upload>("copy to the GPU"); }
const OpSchema& download_schema() { return schema_of<Download>("copy to the host"); }
const OpSchema& pack_schema() { return schema_of<Pack>("pipeline output"); }

void fill_gpu_output(Batch& batch, int output, std::span<const void* const> sources) {
  batch.allocate_output(output);
  std::vector<kernels::CopyJob> jobs;
  jobs.reserve(sources.size());
  for (int i = 0; i < batch.size(); i++) {
    const Tensor& to = batch[i].output(output);
    const Shape bytes{static_cast<int64_t>(to.bytes())};
    jobs.push_back({{const_cast<void*>(sources[i]), bytes, DType::kUint8},
                    {to.data, bytes, DType::kUint8},
                    kernels::CopyParams::identity(bytes)});
  }
  HEADRACE_IF_CUDA(kernels::copy_batch)(batch.gpu(), jobs);
}

}  // namespace headrace
