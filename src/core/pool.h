// Keeps released memory for reuse, so that a steady pipeline allocates nothing.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "core/buffer.h"
#include "core/device.h"
#include "core/gpu.h"

namespace headrace {

// Safe on any thread. Buffers keep their pool alive, and are aligned to 64 bytes.
class Pool : public std::enable_shared_from_this<Pool> {
 public:
  static std::shared_ptr<Pool> make(Place place);

  // Host memory that this thread used last, and that is therefore likely in its cache.
  static Pool& for_this_thread();

  ~Pool();

  Place place() const { return place_; }

  // In use or idle, without the smallest host blocks.
  size_t bytes() const { return bytes_; }

  // If a block's last users are not done with it, `stream` waits for them; without one, the caller.
  // Before it fails, it frees what is idle in all pools of the process.
  BufferPtr acquire(size_t bytes, std::optional<gpu::Stream> stream = std::nullopt);

  // Offers memory that nothing is using, for one request that it fits. If more than `most` offers
  // are then open, the oldest are let go.
  void lend(BufferPtr memory, size_t most);

  // Marks the end of a round of work, and frees the blocks that many rounds have not needed. This
  // is what returns the memory that one huge sample took.
  void end_round(uint64_t count = 1);

  // Frees every idle block.
  void trim();

  // Frees every idle block, and from now on each block as soon as it is released.
  void close();

 private:
  struct Block {
    void* data = nullptr;
    size_t size = 0;
    uint64_t last_round = 0;
    std::vector<gpu::Event> pending;  // one for each stream that used it
  };

  explicit Pool(Place place) : place_(place) {}

  static void free_idle_everywhere(Place place);
  BufferPtr take_lent(size_t bytes);
  std::optional<Block> take_idle(size_t bytes);
  bool free_outgrown(size_t bytes);
  Block allocate(size_t bytes) const;
  void give_back(Block block, std::span<const gpu::Stream> users) noexcept;
  void free_idle_before(uint64_t round);
  void free(const Block& block) noexcept;

  const Place place_;
  std::atomic<size_t> bytes_ = 0;
  std::mutex mutex_;
  std::vector<Block> idle_;  // in order of release
  std::vector<BufferPtr> lent_;
  std::atomic<bool> was_lent_to_ = false;  // spares the lock in most pools
  uint64_t round_ = 0;
  bool closed_ = false;
};

// Temporary host memory for a kernel or codec.
template <class T>
Array<T> scratch(size_t count) {
  return Array<T>(Pool::for_this_thread().acquire(count * sizeof(T)));
}

}  // namespace headrace
