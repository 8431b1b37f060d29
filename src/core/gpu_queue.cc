#include "core/gpu_queue.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <utility>

namespace headrace {
namespace {

constexpr size_t kStagedAlignment = 16;
constexpr size_t kSmallestChunk = size_t{1} << 20;

}  // namespace

GpuQueue::GpuQueue(int device_id)
    : pinned_pool_(Pool::make(Place::pinned(device_id))),
      device_pool_(Pool::make(Place::gpu(device_id))),
      staging_pool_(Pool::make(Place::gpu(device_id))),
      chunk_size_(kSmallestChunk) {
  const gpu::DeviceScope scope(device_id);
  stream_ = gpu::make_stream();
  done_ = std::make_unique<gpu::Event>();
}

GpuQueue::~GpuQueue() {
  pinned_pool_->close();
  device_pool_->close();
  staging_pool_->close();
}

GpuQueue::Reservation GpuQueue::reserve(size_t bytes) {
  const size_t padded = (bytes + kStagedAlignment - 1) / kStagedAlignment * kStagedAlignment;
  const std::lock_guard lock(mutex_);
  if (chunks_.empty() || chunks_.back().host->size() - chunks_.back().used < padded) {
    // Doubling keeps the number of chunks small in a batch that is larger than the ones before.
    const size_t size =
        std::max(padded, chunks_.empty() ? chunk_size_ : 2 * chunks_.back().host->size());
    const gpu::DeviceScope scope(device_id());
    chunks_.push_back({pinned_pool_->acquire(size), staging_pool_->acquire(size, stream())});
  }
  Chunk& chunk = chunks_.back();
  const size_t offset = std::exchange(chunk.used, chunk.used + padded);
  return {chunk.host->data() + offset, chunk.device->data() + offset, chunk.host};
}

BufferPtr GpuQueue::stage_bytes(size_t bytes) {
  Reservation space = reserve(bytes);
  const Place place = space.owner->place();
  return std::make_shared<Buffer>(space.host, bytes, place,
                                  [chunk = std::move(space.owner)](auto) {});
}

const void* GpuQueue::upload_bytes(const void* data, size_t bytes) {
  {
    const std::lock_guard lock(mutex_);
    for (const Chunk& chunk : chunks_) {
      const uintptr_t offset =
          reinterpret_cast<uintptr_t>(data) - reinterpret_cast<uintptr_t>(chunk.host->data());
      if (offset < chunk.used && offset % kStagedAlignment == 0)
        return chunk.device->data() + offset;
    }
  }
  const Reservation space = reserve(bytes);
  if (bytes > 0) std::memcpy(space.host, data, bytes);
  return space.device;
}

void GpuQueue::flush() {
  for (Chunk& chunk : chunks_) {
    gpu::copy(chunk.device->data() + chunk.sent, chunk.host->data() + chunk.sent,
              chunk.used - chunk.sent, stream());
    chunk.sent = chunk.used;
  }
  for (const auto& work : std::exchange(launches_, {})) work(stream());
  gpu::check_launches();
}

void GpuQueue::finish() {
  flush();
  done_->record(stream());
  done_->synchronize();
}

void GpuQueue::reset() {
  size_t used = 0;
  for (const Chunk& chunk : chunks_) used += chunk.used;
  // Leave room for a batch that is somewhat larger, and shrink only when far too large.
  if (used > chunk_size_ || used < chunk_size_ / 4) {
    chunk_size_ = std::max(kSmallestChunk, used + used / 2);
  }
  chunks_.clear();
  launches_.clear();
  held_.clear();
  pinned_pool_->end_round();
  device_pool_->end_round();
  staging_pool_->end_round();
}

}  // namespace headrace
