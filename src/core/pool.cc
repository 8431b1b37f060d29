#include "core/pool.h"

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <functional>
#include <limits>
#include <utility>

#include "core/error.h"

namespace headrace {
namespace {

constexpr size_t kAlignment = 64;
constexpr size_t kLargestRequest = size_t{1} << 46;

// malloc serves small host blocks faster than a search would.
constexpr size_t kSmallHostBlock = 4096;

// Large host blocks are mapped directly, since malloc might never return them to the system.
constexpr size_t kMappedHostBlock = size_t{1} << 18;

constexpr uint64_t kIdleRounds = 64;

// The GPU's memory is scarce, so from this size on its blocks fit closely, and grow when they must.
constexpr size_t kLargeGpuBlock = size_t{1} << 23, kGpuPage = size_t{1} << 21;

// Below this size, a host block may still be in the cache.
constexpr size_t kCachedHostBlock = size_t{1} << 20;

bool fits_closely(size_t bytes, Place place) { return place.on_gpu() && bytes >= kLargeGpuBlock; }

// Four sizes to an octave, so that requests which vary a little share blocks.
size_t block_size(size_t bytes, Place place) {
  const size_t step =
      fits_closely(bytes, place) ? kGpuPage : std::max<size_t>(256, std::bit_floor(bytes) / 4);
  return (std::max<size_t>(bytes, 1) + step - 1) / step * step;
}

// A small request must not take the block that a large one will ask for next.
size_t largest_fit(size_t bytes) { return bytes + std::max(bytes, size_t{1} << 18); }

void* allocate_host(size_t bytes) {
  if (bytes < kMappedHostBlock) return std::aligned_alloc(kAlignment, bytes);
  void* data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return data == MAP_FAILED ? nullptr : data;
}

void free_host(void* data, size_t bytes) {
  if (bytes < kMappedHostBlock) {
    std::free(data);
  } else {
    munmap(data, bytes);
  }
}

[[noreturn]] void out_of_memory(size_t bytes, Place place) {
  fail(
      ErrorKind::kOutOfMemory,
      "out of {} memory: {:.1f} MB more were needed; lower batch_size, prefetch_queue_depth or the "
      "size of the samples",
      place.on_gpu()      ? "GPU"
      : place.is_pinned() ? "pinned host"
                          : "host",
      static_cast<double>(bytes) / 1e6);
}

void* try_allocate(size_t bytes, Place place) {
  if (place == Place::host()) return allocate_host(bytes);
  const gpu::DeviceScope scope(place.gpu_id);
  return place.on_gpu() ? gpu::allocate_device(bytes) : gpu::allocate_pinned(bytes);
}

struct AllPools {
  std::mutex mutex;
  std::vector<std::weak_ptr<Pool>> pools;
};

AllPools& all_pools() {
  // Never destroyed, since workers may outlive static destructors. In a forked child, another
  // thread may have held the lock.
  static AllPools* all = [] {
    pthread_atfork(nullptr, nullptr, [] { all = new AllPools; });
    return new AllPools;
  }();
  return *all;
}

}  // namespace

std::shared_ptr<Pool> Pool::make(Place place) {
  std::shared_ptr<Pool> pool(new Pool(place));
  AllPools& all = all_pools();
  const std::lock_guard lock(all.mutex);
  if (all.pools.size() == all.pools.capacity()) {
    std::erase_if(all.pools, std::mem_fn(&std::weak_ptr<Pool>::expired));
  }
  all.pools.push_back(pool);
  return pool;
}

void Pool::free_idle_everywhere(Place place) {
  std::unique_lock all_lock(all_pools().mutex);
  const std::vector<std::weak_ptr<Pool>> pools = all_pools().pools;
  all_lock.unlock();
  for (const std::weak_ptr<Pool>& each : pools) {
    const std::shared_ptr<Pool> pool = each.lock();
    if (!pool || (place.on_gpu() ? pool->place_ != place : pool->place_.on_gpu())) continue;
    std::unique_lock lock(pool->mutex_);
    // Queued launches may still use a block that was released in this round.
    const uint64_t round = pool->round_ + (pool->place_ == Place::host() ? 1 : 0);
    lock.unlock();
    pool->free_idle_before(round);
  }
}

Pool& Pool::for_this_thread() {
  struct Owner {
    std::shared_ptr<Pool> pool = make(Place::host());
    ~Owner() { pool->close(); }
  };
  thread_local const Owner owner;
  return *owner.pool;
}

Pool::~Pool() {
  for (const Block& block : idle_) free(block);
}

BufferPtr Pool::acquire(size_t bytes, std::optional<gpu::Stream> stream) {
  if (bytes > kLargestRequest) out_of_memory(bytes, place_);
  if (place_ == Place::host() && bytes <= kSmallHostBlock) {
    void* data = allocate(bytes).data;
    return std::make_shared<Buffer>(data, bytes, place_, [data](auto) { std::free(data); });
  }

  if (BufferPtr lent = was_lent_to_ ? take_lent(bytes) : nullptr) return lent;

  std::optional<Block> idle = take_idle(bytes);
  const Block block =
      idle ? std::move(*idle) : allocate(bytes + (free_outgrown(bytes) ? bytes / 8 : 0));
  if (!idle) bytes_ += block.size;
  auto buffer = std::make_shared<Buffer>(
      block.data, bytes, place_,
      [pool = shared_from_this(), data = block.data, size = block.size](auto users) {
        pool->give_back({data, size, 0, {}}, users);
      });
  for (const gpu::Event& event : block.pending) {
    if (stream && place_.on_gpu()) {
      event.make_wait(*stream);
    } else {
      event.synchronize();
    }
  }
  return buffer;
}

void Pool::lend(BufferPtr memory, size_t most) {
  was_lent_to_ = true;
  const std::lock_guard lock(mutex_);
  if (!closed_) lent_.push_back(std::move(memory));
  if (lent_.size() > most) lent_.erase(lent_.begin(), lent_.end() - static_cast<ptrdiff_t>(most));
}

BufferPtr Pool::take_lent(size_t bytes) {
  const std::lock_guard lock(mutex_);
  auto best = lent_.end();
  for (auto offer = lent_.begin(); offer != lent_.end(); ++offer) {
    const size_t size = (*offer)->size();
    if (size < bytes || size > largest_fit(bytes)) continue;
    if (best == lent_.end() || size < (*best)->size()) best = offer;
  }
  if (best == lent_.end()) return nullptr;
  const BufferPtr memory = std::move(*best);
  lent_.erase(best);
  return std::make_shared<Buffer>(memory->data(), bytes, place_, [memory](auto users) {
    for (const gpu::Stream stream : users) memory->used_on(stream);
  });
}

// The best block is one that nobody still uses, then the smallest, then the last released. Where
// the cache matters, size does not.
std::optional<Pool::Block> Pool::take_idle(size_t bytes) {
  const bool any_size = place_ == Place::host() && bytes < kCachedHostBlock;
  const std::lock_guard lock(mutex_);
  auto best = idle_.end();
  for (auto block = idle_.begin(); block != idle_.end(); ++block) {
    if (block->size < bytes || block->size > largest_fit(bytes)) continue;
    std::erase_if(block->pending, [](const gpu::Event& event) { return event.done(); });
    const bool ready = block->pending.empty();
    if (best == idle_.end() ||
        (ready && (any_size || !best->pending.empty() || block->size <= best->size))) {
      best = block;
    }
  }
  if (best == idle_.end()) return std::nullopt;
  Block block = std::move(*best);
  idle_.erase(best);
  return block;
}

// Frees a block that is a little too small, which would else be kept for the smaller batches.
// Queued launches may still use one that was released in this round.
bool Pool::free_outgrown(size_t bytes) {
  if (!fits_closely(bytes, place_)) return false;
  std::unique_lock lock(mutex_);
  auto best = idle_.end();
  for (auto block = idle_.begin(); block != idle_.end() && block->last_round < round_; ++block) {
    if (block->size >= bytes || block->size < bytes / 2) continue;
    if (best == idle_.end() || block->size > best->size) best = block;
  }
  if (best == idle_.end()) return false;
  const Block outgrown = std::move(*best);
  idle_.erase(best);
  lock.unlock();
  free(outgrown);
  return true;
}

Pool::Block Pool::allocate(size_t bytes) const {
  Block block;
  block.size = block_size(bytes, place_);
  block.data = try_allocate(block.size, place_);
  if (block.data == nullptr) {
    free_idle_everywhere(place_);
    block.data = try_allocate(block.size, place_);
  }
  if (block.data == nullptr) out_of_memory(bytes, place_);
  return block;
}

void Pool::give_back(Block block, std::span<const gpu::Stream> users) noexcept {
  try {
    if (!users.empty() && place_ != Place::host()) {
      const gpu::DeviceScope scope(place_.gpu_id);
      for (const gpu::Stream stream : users) block.pending.emplace_back().record(stream);
    }
    const std::lock_guard lock(mutex_);
    if (!closed_) {
      block.last_round = round_;
      idle_.push_back(block);
      return;
    }
  } catch (const std::exception&) {
    // Without the events the block cannot be reused safely; freeing it waits for the whole GPU.
  }
  free(block);
}

void Pool::end_round(uint64_t count) {
  std::unique_lock lock(mutex_);
  const uint64_t round = round_ += count;
  if (idle_.empty() || idle_.front().last_round + kIdleRounds >= round) return;
  lock.unlock();
  free_idle_before(round - kIdleRounds);
}

void Pool::trim() {
  free_idle_before(std::numeric_limits<uint64_t>::max());
  const std::lock_guard lock(mutex_);
  lent_.clear();
}

void Pool::close() {
  {
    const std::lock_guard lock(mutex_);
    closed_ = true;
  }
  trim();
}

void Pool::free_idle_before(uint64_t round) {
  std::vector<Block> stale;
  {
    const std::lock_guard lock(mutex_);
    const auto fresh = std::find_if(idle_.begin(), idle_.end(),
                                    [&](const Block& block) { return block.last_round >= round; });
    stale.assign(idle_.begin(), fresh);
    idle_.erase(idle_.begin(), fresh);
  }
  for (const Block& block : stale) free(block);
}

void Pool::free(const Block& block) noexcept {
  bytes_ -= block.size;
  if (place_ == Place::host()) return free_host(block.data, block.size);
  const gpu::DeviceScope scope(place_.gpu_id, std::nothrow);
  place_.on_gpu() ? gpu::free_device(block.data) : gpu::free_pinned(block.data);
}

}  // namespace headrace
