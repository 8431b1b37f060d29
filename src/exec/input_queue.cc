#include "exec/input_queue.h"

#include <utility>

#include "op/blame.h"

namespace headrace {

InputQueue::InputQueue(const Graph& graph, const Task& task)
    : node_(*task.node),
      fed_operator_(task.as<FedOperator>()),
      options_(fed_operator_ != nullptr ? fed_operator_->options() : task.as<Input>()->options()) {
  const Device device = node_.backend() == Backend::kGpu ? Device::kGpu : Device::kCpu;
  const bool is_used = fed_operator_ != nullptr || node_.spec.preserve ||
                       graph.edges[task.writes[0]].num_consumers > 0;
  description_ = {node_.spec.name, device, options_.dtype, options_.rank, options_.layout, is_used};
  if (fed_operator_ != nullptr)
    options_ = {.no_copy = options_.no_copy, .blocking = options_.blocking};
  if (device == Device::kGpu) {
    const gpu::DeviceScope scope(node_.device_id);
    copy_stream_ = gpu::make_stream();
  }
}

void InputQueue::check(const TensorList& batch) const {
  if (batch.size() < 1 || batch.size() > node_.max_batch_size) {
    fail(ErrorKind::kValue, "a batch must have from 1 to {} samples, got {}", node_.max_batch_size,
         batch.size());
  }
  if (!is_element_type(batch.dtype)) fail(ErrorKind::kValue, "the batch has no element type");
  if (options_.dtype && batch.dtype != *options_.dtype) {
    fail(ErrorKind::kValue, "expected {} data, got {}", *options_.dtype, batch.dtype);
  }
  if (options_.rank && batch.rank != *options_.rank) {
    fail(ErrorKind::kValue, "expected samples of {} axes, got {}", *options_.rank, batch.rank);
  }
  if (options_.layout && !batch.layout.empty() && batch.layout != *options_.layout) {
    fail(ErrorKind::kValue, "expected layout \"{}\", got \"{}\"", *options_.layout, batch.layout);
  }
}

FedBatch InputQueue::admit(const TensorList& batch, const FeedOptions& options,
                           Memory& memory) const {
  try {
    check(batch);
    FedBatch fed{batch};
    if (batch.place.on_gpu()) {
      const gpu::DeviceScope scope(batch.place.gpu_id);
      fed.ready.emplace().record(options.stream);
    }
    const bool is_in_place = description_.device == Device::kGpu
                                 ? batch.place == Place::gpu(node_.device_id)
                                 : !batch.place.on_gpu();
    if (!is_in_place || !options.share.value_or(options_.no_copy)) fed = {copy(fed, memory)};
    fed.data_id = options.data_id;
    if (fed_operator_ != nullptr && fed.ready) fed.ready->synchronize();

    for (Tensor& sample : fed.list.samples) {
      if (options_.layout) fed.list.layout = sample.layout = *options_.layout;
      if (options_.repeat_last && sample.owner) sample.owner->keep_private();
    }
    return fed;
  } catch (const Error& error) {
    throw blame(node_.spec, error);
  }
}

TensorList InputQueue::copy(const FedBatch& batch, Memory& memory) const {
  const bool to_gpu = description_.device == Device::kGpu;
  if (!to_gpu && !batch.ready) return batch.list.clone(memory.host());

  const gpu::DeviceScope scope(to_gpu ? node_.device_id : batch.list.place.gpu_id);
  const auto stream = to_gpu ? copy_stream_ : gpu::make_stream();
  if (batch.ready) batch.ready->make_wait(stream.get());
  TensorList copied = batch.list.clone(to_gpu ? memory.gpu() : memory.host(), stream.get());
  gpu::synchronize(stream.get());
  return copied;
}

void InputQueue::push(FedBatch batch) {
  if (fed_operator_ == nullptr) return batches_.push_back(std::move(batch));
  try {
    fed_operator_->feed(std::move(batch.list), batch.data_id);
  } catch (const Error& error) {
    throw blame(node_.spec, error);
  }
}

bool InputQueue::has_batch() const {
  if (fed_operator_ != nullptr) return fed_operator_->has_batch();
  return !batches_.empty() || last_.has_value();
}

FedBatch InputQueue::take() {
  if (batches_.empty()) return last_.value();
  FedBatch batch = std::move(batches_.front());
  batches_.pop_front();
  if (options_.repeat_last) last_ = batch;
  return batch;
}

}  // namespace headrace
