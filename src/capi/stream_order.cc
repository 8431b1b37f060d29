#include "capi/stream_order.h"

#include <utility>

namespace headrace::capi {
namespace {

void wait_for(const gpu::Event& event, std::optional<gpu::Stream> waiter) {
  waiter ? event.make_wait(*waiter) : event.synchronize();
}

gpu::Event mark(gpu::Stream stream) {
  gpu::Event event;
  event.record(stream);
  return event;
}

}  // namespace

// The current GPU decides whose default stream is meant. Plain host memory leaves it to the client.
std::optional<gpu::DeviceScope> StreamOrder::enter_gpu() const {
  if (place_ == Place::host()) return std::nullopt;
  return std::optional<gpu::DeviceScope>(std::in_place, place_.gpu_id);
}

void StreamOrder::follow(const StreamOrder& other) {
  const std::lock_guard lock(other.mutex_);
  stream_ = other.stream_;
  ready_ = other.ready_;
}

void StreamOrder::set_stream(std::optional<gpu::Stream> stream, bool synchronize) {
  if (stream) gpu::require_device(gpu_id());
  if (synchronize) make_wait(stream);
  stream_ = stream;
}

CUevent_st* StreamOrder::ready_event(bool create) {
  const std::lock_guard lock(mutex_);
  if (create && !ready_) {
    gpu::require_device(gpu_id());
    const gpu::DeviceScope scope(gpu_id());
    ready_.emplace();
  }
  return ready_ ? ready_->handle() : nullptr;
}

void StreamOrder::make_wait(std::optional<gpu::Stream> reader) const {
  std::unique_lock lock(mutex_);
  const std::optional<gpu::Event> ready = ready_;
  lock.unlock();
  if (!ready && !stream_) return;

  const auto scope = enter_gpu();
  if (ready) wait_for(*ready, reader);
  if (!stream_ || stream_ == reader) return;
  reader ? mark(*stream_).make_wait(*reader) : gpu::synchronize(*stream_);
}

void StreamOrder::note_read(gpu::Stream stream) {
  gpu::Event read = mark(stream);
  const std::lock_guard lock(mutex_);
  std::erase_if(reads_, [](const gpu::Event& event) { return event.done(); });
  reads_.push_back(std::move(read));
}

void StreamOrder::let_go(const TensorList& list) noexcept {
  try {
    if (stream_) list.used_on(*stream_);
    if (reads_.empty()) return;
    const auto scope = enter_gpu();
    for (const gpu::Event& read : std::exchange(reads_, {})) wait_for(read, stream_);
  } catch (const std::exception&) {
    return;  // CUDA has failed or is shutting down, so nothing more will run
  }
}

}  // namespace headrace::capi
