// Gathers the GPU work of one batch into one pinned block, one copy and a row of launches.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <type_traits>
#include <vector>

#include "core/buffer.h"
#include "core/gpu.h"
#include "core/pool.h"

namespace headrace {

// `stage`, `stage_bytes` and `upload` are safe on any thread; the rest belongs to one thread at a
// time, on which the queue's GPU must be current. Staged memory lasts until `reset`.
class GpuQueue {
 public:
  // Memory that the host fills before the next flush, and the address where kernels find it.
  // Both are aligned to 16 bytes, and a kernel may read up to the next multiple of 16.
  template <class T>
  struct Staged {
    T* host;
    T* device;
  };

  explicit GpuQueue(int device_id);
  ~GpuQueue();

  int device_id() const { return device_pool_->place().gpu_id; }

  template <class T>
  Staged<T> stage(size_t count) {
    static_assert(std::is_trivially_copyable_v<T>);
    const Reservation space = reserve(count * sizeof(T));
    return {reinterpret_cast<T*>(space.host), reinterpret_cast<T*>(space.device)};
  }

  // Staged memory for a host tensor, which `upload` will then not have to copy.
  BufferPtr stage_bytes(size_t bytes);

  // Where kernels find `values`, aligned as for `stage`. Copies them unless they are staged
  // already.
  template <class T>
  const T* upload(std::span<const T> values) {
    static_assert(std::is_trivially_copyable_v<T>);
    return static_cast<const T*>(upload_bytes(values.data(), values.size_bytes()));
  }

  // Temporary GPU memory. Hold it until the launches that use it have been queued.
  template <class T>
  Array<T> scratch(size_t count) {
    return Array<T>(device_pool_->acquire(count * sizeof(T), stream()));
  }

  // Pinned memory that kernels write directly, for the host to read once the batch is done.
  // It is uninitialised, and lasts until `reset`.
  template <class T>
  T* readback(size_t count) {
    return reinterpret_cast<T*>(
        held_.emplace_back(pinned_pool_->acquire(count * sizeof(T)))->data());
  }

  // `work` runs at the next flush, after the copy, so it must capture by value.
  void launch(std::function<void(gpu::Stream)> work) { launches_.push_back(std::move(work)); }

  // Queues the copy of what was staged, then the launches, on the stream.
  void flush();

  // Flushes, and sleeps until the GPU is done.
  void finish();

  // Drops queued launches and staged memory. The GPU must be done with them.
  void reset();

  gpu::Stream stream() const { return stream_.get(); }

  // Memory that only this queue's stream uses needs no events: stream order protects its reuse.
  Pool& device_pool() const { return *device_pool_; }

  size_t gpu_bytes_held() const { return device_pool_->bytes() + staging_pool_->bytes(); }
  size_t bytes_held() const { return pinned_pool_->bytes() + gpu_bytes_held(); }

 private:
  struct Chunk {
    BufferPtr host, device;
    size_t used = 0, sent = 0;
  };
  struct Reservation {
    std::byte *host, *device;
    BufferPtr owner;
  };

  Reservation reserve(size_t bytes);
  const void* upload_bytes(const void* data, size_t bytes);

  std::shared_ptr<Pool> pinned_pool_, device_pool_;
  // The copy goes ahead of launches that were queued earlier, so it must not land in memory that
  // they have released but will still write.
  std::shared_ptr<Pool> staging_pool_;
  std::shared_ptr<CUstream_st> stream_;
  std::unique_ptr<gpu::Event> done_;
  std::vector<std::function<void(gpu::Stream)>> launches_;
  std::vector<BufferPtr> held_;

  std::mutex mutex_;
  std::vector<Chunk> chunks_;  // just one, once its size has settled
  size_t chunk_size_;
};

}  // namespace headrace
