#include "exec/memory.h"

#include <utility>

namespace headrace {
namespace {

// What a wrong first guess may cost, in address space only: untouched pages take no memory.
constexpr size_t kFirstGuessBytes = size_t{1} << 29;

}  // namespace

Memory::Memory(const Graph& graph)
    : device_id_(graph.params.device_id),
      pools_{Pool::make(Place::host())},
      dense_limits_(graph.outputs.size()) {
  if (device_id_) {
    pools_.push_back(Pool::make(Place::pinned(*device_id_)));
    pools_.push_back(Pool::make(Place::gpu(*device_id_)));
  }
  for (auto& limit : dense_limits_) limit = kFirstGuessBytes / graph.params.max_batch_size;
}

Memory::~Memory() {
  for (const auto& pool : pools_) pool->close();
}

TensorList Memory::clone(const TensorList& list) const {
  if (!list.place.on_gpu()) return list.clone(host());
  const gpu::DeviceScope scope(list.place.gpu_id);
  const auto stream = gpu::make_stream();
  TensorList copy = list.clone(gpu(), stream.get());
  gpu::synchronize(stream.get());
  return copy;
}

std::unique_ptr<GpuQueue> Memory::take_lane() {
  if (!device_id_) return nullptr;
  std::unique_lock lock(mutex_);
  if (idle_lanes_.empty()) {
    lock.unlock();
    return std::make_unique<GpuQueue>(*device_id_);
  }
  // In turn, since only a lane that is used gives back the memory that it no longer needs.
  std::unique_ptr<GpuQueue> lane = std::move(idle_lanes_.front());
  idle_lanes_.erase(idle_lanes_.begin());
  return lane;
}

std::vector<Tensor> Memory::take_table() {
  const std::lock_guard lock(mutex_);
  if (idle_tables_.empty()) return {};
  std::vector<Tensor> table = std::move(idle_tables_.back());
  idle_tables_.pop_back();
  return table;
}

void Memory::keep_table(std::vector<Tensor> table) {
  if (table.empty()) return;
  const std::lock_guard lock(mutex_);
  idle_tables_.push_back(std::move(table));
}

void Memory::end_round(std::unique_ptr<GpuQueue> lane) {
  for (const auto& pool : pools_) pool->end_round();
  if (!lane) return;
  lane->reset();
  const auto on_gpu = static_cast<int64_t>(lane->gpu_bytes_held());
  const std::lock_guard lock(mutex_);
  lane_use_[lane.get()] = {0, static_cast<int64_t>(lane->bytes_held()) - on_gpu, on_gpu};
  idle_lanes_.push_back(std::move(lane));
}

MemoryUse Memory::use() const {
  const auto held = [](const Pool& pool) { return static_cast<int64_t>(pool.bytes()); };
  if (!device_id_) return {held(host())};
  MemoryUse use{held(host()), held(pinned()), held(gpu())};
  const std::lock_guard lock(mutex_);
  for (const auto& [lane, more] : lane_use_) {
    use.pinned += more.pinned;
    use.gpu += more.gpu;
  }
  return use;
}

void Memory::trim() {
  for (const auto& pool : pools_) pool->trim();
  std::vector<std::unique_ptr<GpuQueue>> lanes;  // to be destroyed outside the lock
  const std::lock_guard lock(mutex_);
  idle_tables_.clear();
  lanes.swap(idle_lanes_);
  for (const auto& lane : lanes) lane_use_.erase(lane.get());
}

}  // namespace headrace
