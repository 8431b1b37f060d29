#include "op/batch.h"

#include <optional>

#include "core/gpu_queue.h"

namespace headrace {

void Batch::for_each(const std::function<void(Sample&)>& visit) {
  size_t kept = 0;
  for (const int index : samples_) {
    Sample sample(*workspace_, *node_, index);
    try {
      visit(sample);
      samples_[kept++] = index;
    } catch (...) {
      workspace_->fail(index, sample.node(), std::current_exception());
    }
  }
  samples_.resize(kept);
}

TensorList Batch::edge(int number) const {
  std::vector<Tensor> tensors;
  tensors.reserve(samples_.size());
  for (const int index : samples_) tensors.push_back(workspace_->value(index, number));
  return TensorList::of(workspace_->place(number), std::move(tensors));
}

void Batch::allocate_output(int i) {
  const int number = node_->outputs[i];
  const TensorList declared = edge(number);
  Pool& pool = workspace_->pool(number);
  const auto stream = pool.place().on_gpu() ? std::optional(gpu().stream()) : std::nullopt;
  const BufferPtr buffer = pool.acquire(declared.bytes(), stream);

  std::byte* next = buffer->data();
  for (const int index : samples_) {
    Tensor& tensor = workspace_->value(index, number);
    tensor.data = next;
    tensor.owner = buffer;
    next += tensor.bytes();
  }
}

void Batch::share_output(int i, const TensorList& list) {
  require(list.size() == size(), "output {} has {} samples, but the batch has {}", i, list.size(),
          size());
  for (int k = 0; k < size(); k++) (*this)[k].share_output(i, list.samples[k]);
}

}  // namespace headrace
