#include "exec/input_queue.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "exec/parallel_copy.h"
#include "op/blame.h"

namespace headrace {
namespace {

// Pinning more than this just to pass through it is not worth the memory.
constexpr size_t kLargestPinnedCopy = size_t{1} << 29;

// An iteration has one queue, so only one input can bring it along.
bool is_first_staged_input(const ExecutionContext& context, const Task& task) {
  const auto first = std::ranges::find_if(context.graph.tasks, [&](const Task& each) {
    return each.as<Input>() != nullptr &&
           context.stage_plan.storage[each.writes[0]] == Storage::kStaged;
  });
  return first != context.graph.tasks.end() && &*first == &task;
}

FedBatch share(const FedBatch& batch) { return {batch.list, batch.ready, batch.data_id}; }

}  // namespace

InputQueue::InputQueue(ExecutionContext& context, const Task& task)
    : context_(context),
      node_(*task.node),
      fed_operator_(task.as<FedOperator>()),
      options_(fed_operator_ != nullptr ? fed_operator_->options() : task.as<Input>()->options()) {
  const Device device = node_.backend() == Backend::kGpu ? Device::kGpu : Device::kCpu;
  const bool is_used = fed_operator_ != nullptr || node_.spec.preserve ||
                       context.graph.edges[task.writes[0]].num_consumers > 0;
  description_ = {node_.spec.name, device, options_.dtype, options_.rank, options_.layout, is_used};
  if (fed_operator_ != nullptr)
    options_ = {.no_copy = options_.no_copy, .blocking = options_.blocking};
  may_stage_ = !options_.repeat_last && is_first_staged_input(context, task);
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

FedBatch InputQueue::admit(const TensorList& batch, const FeedOptions& options) const {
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
    if (!is_in_place || !options.share.value_or(options_.no_copy)) fed = copy(fed);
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

FedBatch InputQueue::copy(const FedBatch& batch) const {
  const Memory& memory = context_.memory;
  const bool to_gpu = description_.device == Device::kGpu;
  const size_t bytes = batch.list.bytes();
  const bool is_large_on_host = !batch.ready && bytes >= kParallelCopyBytes;
  if (!to_gpu && !batch.ready) {
    if (!is_large_on_host) return {batch.list.clone(memory.host())};
    // Each staged batch takes GPU memory, so those that are fed far ahead stay on the host.
    if (may_stage_ && !has_spare() && context_.memory.is_sent_unchanged(node_.outputs[0])) {
      return copy_to_staging(batch.list);
    }
    return {copy_on_host(batch.list, memory.host())};
  }

  // The driver would pass it through pinned memory too, but on one thread.
  const bool pins =
      is_large_on_host && !batch.list.place.is_pinned() && bytes <= kLargestPinnedCopy;
  const TensorList from = pins ? copy_on_host(batch.list, memory.pinned()) : batch.list;
  const gpu::DeviceScope scope(to_gpu ? node_.device_id : batch.list.place.gpu_id);
  const auto stream = to_gpu ? copy_stream_ : gpu::make_stream();
  if (batch.ready) batch.ready->make_wait(stream.get());
  TensorList copied = from.clone(to_gpu ? memory.gpu() : memory.host(), stream.get());
  gpu::synchronize(stream.get());
  return {std::move(copied)};
}

TensorList InputQueue::copy_on_host(const TensorList& batch, Pool& pool) const {
  TensorList copied = batch;
  copied.place = pool.place();
  const BufferPtr buffer = pool.acquire(batch.bytes());
  std::byte* next = buffer->data();
  for (Tensor& sample : copied.samples) {
    sample.data = std::exchange(next, next + sample.bytes());
    sample.owner = buffer;
  }
  copy_in_parallel(batch, copied, context_.workers);
  return copied;
}

// The workers then copy nothing, and the data is on its way while they look at it.
FedBatch InputQueue::copy_to_staging(const TensorList& batch) const {
  FedBatch fed{.list = batch, .is_staged = true, .queue = context_.memory.take_queue()};
  fed.list.place = Place::pinned(node_.device_id);
  for (Tensor& sample : fed.list.samples) {
    sample.data = fed.queue->stage<std::byte>(sample.bytes()).host;
    sample.owner = fed.queue->owner_of(sample.data);
  }
  copy_in_parallel(batch, fed.list, context_.workers);
  const gpu::DeviceScope scope(node_.device_id);
  fed.queue->send_ahead();
  return fed;
}

void InputQueue::push(FedBatch batch) {
  if (fed_operator_ == nullptr) {
    batches_.push_back(std::move(batch));
    num_waiting_ = batches_.size();
    return;
  }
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
  if (batches_.empty()) return share(last_.value());
  FedBatch batch = std::move(batches_.front());
  batches_.pop_front();
  num_waiting_ = batches_.size();
  if (options_.repeat_last) last_ = share(batch);
  return batch;
}

}  // namespace headrace
