// Pinned memory that threads fill for one batch, and its twin on the GPU.
#pragma once

#include <atomic>
#include <cstddef>
#include <deque>
#include <memory>
#include <mutex>

#include "core/buffer.h"
#include "core/gpu.h"
#include "core/pool.h"

namespace headrace {

// `reserve`, `copy_in` and `owner_of` are safe on any thread, and take no lock once the size has
// settled. The rest belongs to one thread at a time.
class Staging {
 public:
  // Both are aligned to 16 bytes, and may be read up to the next multiple of 16.
  struct Space {
    std::byte *host, *device;
  };

  Staging(int device_id, size_t expected_bytes);
  ~Staging();

  Space reserve(size_t bytes);

  // Copies nothing if `data` is staged already.
  Space copy_in(const void* data, size_t bytes);

  // Keeps staged host memory valid past `reset`.
  BufferPtr owner_of(const void* host) const;

  // Queues the copy of what has not been sent. The GPU must be current.
  void send(gpu::Stream stream);

  // The same, to follow a `send` that went ahead. Other batches' copies may have been queued since,
  // so the little that is left goes past them.
  void send_rest(gpu::Stream stream);

  // Drops what was staged. The GPU must be done with it.
  void reset();

  size_t expected_bytes() const { return expected_bytes_; }

  // On the host, and as much again on the GPU.
  size_t bytes_held() const;

 private:
  struct Chunk {
    BufferPtr host, device;
    Chunk* older;
    size_t sent = 0;
    alignas(64) std::atomic<size_t> used = 0;  // all threads write it, but only read the rest
  };

  const Chunk* chunk_of(const void* host) const;
  void add_chunk(Chunk* full, size_t bytes);
  BufferPtr allocate_host(size_t bytes) const;

  // Both are closed, and so free what they get back: a chunk stays here for as long as it suits.
  const std::shared_ptr<Pool> pinned_pool_, device_pool_;
  std::mutex growing_;
  std::deque<Chunk> chunks_;  // just one, once the size has settled
  std::atomic<Chunk*> newest_ = nullptr;
  size_t expected_bytes_;
  int oversized_rounds_ = 0;
};

}  // namespace headrace
