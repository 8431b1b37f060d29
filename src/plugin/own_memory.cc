#include "plugin/own_memory.h"

#include <utility>

#include "headrace/plugin_abi.h"

namespace headrace::plugin {
namespace {

thread_local OwnMemory* current = nullptr;

Place place_of(int32_t memory) {
  // Without a GPU there is nothing to pin memory for.
  if (memory == HEADRACE_MEMORY_HOST) return Place::host();
  if (memory == HEADRACE_MEMORY_PINNED && gpu::device_count() == 0) return Place::host();
  require(memory == HEADRACE_MEMORY_PINNED || memory == HEADRACE_MEMORY_GPU,
          "the kind of memory {} is unknown", memory);
  const int device_id = gpu::current_device();
  gpu::require_device(device_id);
  return memory == HEADRACE_MEMORY_GPU ? Place::gpu(device_id) : Place::pinned(device_id);
}

}  // namespace

OwnMemory::Scope::Scope(OwnMemory& memory) : previous_(current) {
  if (memory.device_id_ >= 0) gpu_.emplace(memory.device_id_);
  current = &memory;
}

OwnMemory::Scope::~Scope() { current = previous_; }

OwnMemory::OwnMemory(int device_id) : device_id_(device_id) {
  if (device_id < 0) return;
  pinned_ = Pool::make(Place::pinned(device_id));
  gpu_ = Pool::make(Place::gpu(device_id));
}

OwnMemory::~OwnMemory() {
  if (device_id_ < 0) return;
  pinned_->close();
  gpu_->close();
}

void OwnMemory::begin_run(gpu::Stream stream) {
  if (device_id_ < 0) return;
  stream_ = stream;
  released_.clear();
  pinned_->end_round();
  gpu_->end_round();
}

BufferPtr OwnMemory::allocate(int32_t memory, size_t bytes) {
  const Place place = place_of(memory);
  if (current != nullptr && current->device_id_ >= 0 && current->device_id_ == place.gpu_id) {
    if (!place.on_gpu()) return current->pinned_->acquire(bytes);
    const gpu::Stream stream = current->stream_;
    return current->gpu_->acquire(bytes, stream == nullptr ? std::nullopt : std::optional(stream));
  }
  const std::shared_ptr<Pool> pool = Pool::make(place);
  pool->close();
  return pool->acquire(bytes);
}

void OwnMemory::release(BufferPtr buffer) {
  if (!buffer || current == nullptr || current->stream_ == nullptr) return;
  if (buffer.use_count() == 1 && buffer->place().gpu_id == current->device_id_) {
    return buffer->used_on(current->stream_);
  }
  const std::lock_guard lock(current->mutex_);
  current->released_.push_back(std::move(buffer));
}

}  // namespace headrace::plugin
