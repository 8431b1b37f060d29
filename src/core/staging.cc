#include "core/staging.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <utility>

#include "core/copy_past_cache.h"
#include "core/os.h"
#include "core/rounding.h"

namespace headrace {
namespace {

constexpr size_t kLine = 64, kStagedAlignment = 16;
constexpr size_t kSmallestChunk = size_t{1} << 20, kHugePage = size_t{1} << 21;
constexpr size_t kLargestRest = size_t{1} << 20;
constexpr int kPatienceWithSize = 64;

// Null if the system will not have it. The driver's own pinned memory has small pages, and in a
// virtual machine their translations cost 16 threads a quarter of their speed.
BufferPtr pin_huge_pages(size_t bytes, int device_id) {
  const size_t mapped_bytes = bytes + kHugePage;
  void* mapped =
      mmap(nullptr, mapped_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  void* data = mapped;
  size_t room = mapped_bytes;
  std::align(kHugePage, bytes, data, room);
  // After a fork, a write would move a page away from where the GPU reads it.
  if (!os::use_huge_pages(data, bytes) || !os::hide_from_forks(data, bytes) ||
      !gpu::pin(data, bytes)) {
    munmap(mapped, mapped_bytes);
    return nullptr;
  }
  return std::make_shared<Buffer>(data, bytes, Place::pinned(device_id), [=](auto /*users*/) {
    const gpu::DeviceScope scope(device_id, std::nothrow);
    gpu::unpin(data);
    munmap(mapped, mapped_bytes);
  });
}

}  // namespace

Staging::Staging(int device_id, size_t expected_bytes)
    : pinned_pool_(Pool::make(Place::pinned(device_id))),
      device_pool_(Pool::make(Place::gpu(device_id))),
      expected_bytes_(expected_bytes) {
  pinned_pool_->close();
  device_pool_->close();
}

Staging::~Staging() = default;

Staging::Space Staging::reserve(size_t bytes) {
  const size_t padded = round_up(bytes, kLine);  // so that no two threads write one line
  for (;;) {
    Chunk* chunk = newest_.load(std::memory_order_acquire);
    if (chunk != nullptr) {
      size_t offset = chunk->used.load(std::memory_order_relaxed);
      while (padded <= chunk->host->size() - offset) {
        if (chunk->used.compare_exchange_weak(offset, offset + padded, std::memory_order_relaxed)) {
          return {chunk->host->data() + offset, chunk->device->data() + offset};
        }
      }
    }
    add_chunk(chunk, padded);
  }
}

void Staging::add_chunk(Chunk* full, size_t bytes) {
  const std::lock_guard lock(growing_);
  if (newest_.load(std::memory_order_relaxed) != full) return;
  // Growing by half keeps the chunks few in a batch that is larger than the ones before.
  size_t size = std::max({bytes, kSmallestChunk, full ? bytes_held() / 2 : expected_bytes_});
  if (size > kHugePage) size = round_up(size, kHugePage);
  const gpu::DeviceScope scope(device_pool_->place().gpu_id);
  BufferPtr device = device_pool_->acquire(size), host = allocate_host(size);
  host->keep_private();

  Chunk& chunk = chunks_.emplace_back();
  chunk.host = std::move(host);
  chunk.device = std::move(device);
  chunk.older = full;
  newest_.store(&chunk, std::memory_order_release);
}

BufferPtr Staging::allocate_host(size_t bytes) const {
  BufferPtr huge =
      bytes > kHugePage ? pin_huge_pages(bytes, pinned_pool_->place().gpu_id) : nullptr;
  return huge ? huge : pinned_pool_->acquire(bytes);
}

const Staging::Chunk* Staging::chunk_of(const void* host) const {
  const Chunk* chunk = newest_.load(std::memory_order_acquire);
  for (; chunk != nullptr; chunk = chunk->older) {
    const auto start = reinterpret_cast<uintptr_t>(chunk->host->data());
    if (reinterpret_cast<uintptr_t>(host) - start < chunk->host->size()) break;
  }
  return chunk;
}

Staging::Space Staging::copy_in(const void* data, size_t bytes) {
  const auto* from = static_cast<const std::byte*>(data);
  if (const Chunk* chunk = chunk_of(data)) {
    const size_t offset = from - chunk->host->data();
    if (offset % kStagedAlignment == 0) {
      return {chunk->host->data() + offset, chunk->device->data() + offset};
    }
  }
  const Space space = reserve(bytes);
  copy_past_cache(space.host, from, bytes);
  return space;
}

BufferPtr Staging::owner_of(const void* host) const {
  const Chunk* chunk = chunk_of(host);
  return (chunk != nullptr ? chunk : newest_.load())->host;  // empty space may lie at an end
}

void Staging::send(gpu::Stream stream) {
  for (Chunk& chunk : chunks_) {
    const size_t sent = std::exchange(chunk.sent, chunk.used);
    gpu::copy(chunk.device->data() + sent, chunk.host->data() + sent, chunk.sent - sent, stream);
  }
}

void Staging::send_rest(gpu::Stream stream) {
  for (Chunk& chunk : chunks_) {
    if (chunk.used - chunk.sent > kLargestRest) continue;
    const size_t sent = std::exchange(chunk.sent, chunk.used);
    gpu::fetch(chunk.device->data() + sent, chunk.host->data() + sent, chunk.sent - sent, stream);
  }
  send(stream);
}

void Staging::reset() {
  size_t used = 0;
  for (const Chunk& chunk : chunks_) used += chunk.used;
  const size_t held = bytes_held();
  oversized_rounds_ = held > kSmallestChunk && used < held / 4 ? oversized_rounds_ + 1 : 0;
  const bool suits = chunks_.size() <= 1 && oversized_rounds_ < kPatienceWithSize;
  // Leave room for a batch that is somewhat larger.
  expected_bytes_ = suits ? std::max(held, expected_bytes_) : used + used / 8;

  if (suits && !chunks_.empty() && chunks_[0].host.use_count() == 1) {
    chunks_[0].used = chunks_[0].sent = 0;
  } else {
    newest_ = nullptr;
    chunks_.clear();
    oversized_rounds_ = 0;
  }
}

size_t Staging::bytes_held() const {
  size_t bytes = 0;
  for (const Chunk& chunk : chunks_) bytes += chunk.host->size();
  return bytes;
}

}  // namespace headrace
