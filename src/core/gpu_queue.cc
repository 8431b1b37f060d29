#include "core/gpu_queue.h"

#include <exception>
#include <utility>

namespace headrace {

GpuQueue::GpuQueue(int device_id, size_t expected_bytes)
    : pinned_pool_(Pool::make(Place::pinned(device_id))),
      own_pool_(Pool::make(Place::gpu(device_id))),
      staging_(device_id, expected_bytes) {
  const gpu::DeviceScope scope(device_id);
  stream_ = gpu::make_stream();
  done_ = std::make_unique<gpu::Event>();
}

GpuQueue::~GpuQueue() {
  pinned_pool_->close();
  own_pool_->close();
}

void GpuQueue::launch_beside(std::function<void(gpu::Stream)> work) {
  if (!side_) side_ = std::make_unique<SideStream>();
  launch([side = side_.get(), work = std::move(work)](gpu::Stream stream) {
    side->forked.record(stream);
    side->forked.make_wait(side->stream.get());
    side->is_joined = false;
    work(side->stream.get());
  });
}

void GpuQueue::join() {
  launch([side = side_.get()](gpu::Stream stream) {
    side->done.record(side->stream.get());
    side->done.make_wait(stream);
    side->is_joined = true;
  });
}

void GpuQueue::send_ahead() {
  has_sent_ahead_ = true;
  staging_.send(stream());
}

void GpuQueue::flush() {
  has_sent_ahead_ ? staging_.send_rest(stream()) : staging_.send(stream());
  for (const auto& work : std::exchange(launches_, {})) work(stream());
  gpu::check_launches();
}

void GpuQueue::finish(std::chrono::microseconds polling) {
  flush();
  done_->record(stream());
  const auto end = std::chrono::steady_clock::now() + polling;
  while (std::chrono::steady_clock::now() < end && !done_->done()) {
  }
  done_->synchronize();
  has_sent_ahead_ = false;
}

void GpuQueue::reset() {
  try {
    // Whoever drops an iteration gets here, and may be capturing a graph or be on another GPU.
    const auto wait_for = [&](gpu::Stream busy) {
      const gpu::DeviceScope scope(device_id());
      gpu::synchronize(busy);
    };
    if (std::exchange(has_sent_ahead_, false)) wait_for(stream());
    if (side_ && !std::exchange(side_->is_joined, true)) wait_for(side_->stream.get());
  } catch (const std::exception&) {
    // A GPU that has failed copies no more.
  }
  launches_.clear();
  held_.clear();
  staging_.reset();
  pinned_pool_->end_round();
  own_pool_->end_round();
}

}  // namespace headrace
