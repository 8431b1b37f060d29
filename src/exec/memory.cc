#include "exec/memory.h"

#include <utility>

namespace headrace {
namespace {

// What a wrong first guess may cost, in address space only: untouched pages take no memory.
constexpr size_t kFirstGuessBytes = size_t{1} << 29;

// A pool frees its spare memory only while it is in use, so each must get its turn.
template <class T>
T take_in_turn(std::vector<T>& idle) {
  T first = std::move(idle.front());
  idle.erase(idle.begin());
  return first;
}

}  // namespace

Memory::Memory(const Graph& graph)
    : device_id_(graph.params.device_id),
      pools_{Pool::make(Place::host())},
      dense_limits_(graph.outputs.size()),
      is_sent_unchanged_(graph.edges.size()) {
  if (device_id_) {
    pools_.push_back(Pool::make(Place::pinned(*device_id_)));
    pools_.push_back(Pool::make(Place::gpu(*device_id_)));
  }
  for (auto& limit : dense_limits_) limit = kFirstGuessBytes / graph.params.max_batch_size;
  // A decoder's files show what they are with the first batch.
  for (const Task& task : graph.tasks) {
    const auto* mixed = task.as<MixedOperator>();
    if (mixed != nullptr && !mixed->parses_input()) is_sent_unchanged_[task.reads[0]] = true;
  }
}

Memory::~Memory() {
  for (const auto& pool : pools_) pool->close();
  for (const auto& pool : scratch_pools_) pool->close();
}

TensorList Memory::clone(const TensorList& list) const {
  if (!list.place.on_gpu()) return list.clone(host());
  const gpu::DeviceScope scope(list.place.gpu_id);
  const auto stream = gpu::make_stream();
  TensorList copy = list.clone(gpu(), stream.get());
  gpu::synchronize(stream.get());
  return copy;
}

std::unique_ptr<GpuQueue> Memory::take_queue() {
  if (!device_id_) return nullptr;
  std::unique_lock lock(mutex_);
  if (idle_queues_.empty()) {
    const size_t expected = expected_staging_bytes_;
    lock.unlock();
    return std::make_unique<GpuQueue>(*device_id_, expected);
  }
  return take_in_turn(idle_queues_);
}

std::shared_ptr<Pool> Memory::take_scratch() {
  const std::lock_guard lock(mutex_);
  if (!idle_scratch_pools_.empty()) return take_in_turn(idle_scratch_pools_);
  return scratch_pools_.emplace_back(Pool::make(gpu().place()));
}

void Memory::keep_scratch(std::shared_ptr<Pool> pool) {
  pool->end_round();
  const std::lock_guard lock(mutex_);
  idle_scratch_pools_.push_back(std::move(pool));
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

void Memory::end_round(std::unique_ptr<GpuQueue> queue) {
  for (const auto& pool : pools_) pool->end_round();
  if (!queue) return;
  queue->reset();
  const std::lock_guard lock(mutex_);
  staging_bytes_[queue.get()] = static_cast<int64_t>(queue->staging().bytes_held());
  expected_staging_bytes_ = queue->staging().expected_bytes();
  idle_queues_.push_back(std::move(queue));
}

MemoryUse Memory::use() const {
  const auto held = [](const Pool& pool) { return static_cast<int64_t>(pool.bytes()); };
  if (!device_id_) return {held(host())};
  MemoryUse use{held(host()), held(pinned()), held(gpu())};
  const std::lock_guard lock(mutex_);
  for (const auto& [queue, bytes] : staging_bytes_) {
    use.pinned += bytes;
    use.gpu += bytes;
  }
  for (const auto& pool : scratch_pools_) use.gpu += held(*pool);
  return use;
}

void Memory::trim() {
  for (const auto& pool : pools_) pool->trim();
  std::vector<std::unique_ptr<GpuQueue>> queues;  // to be destroyed outside the lock
  const std::lock_guard lock(mutex_);
  idle_tables_.clear();
  queues.swap(idle_queues_);
  for (const auto& queue : queues) staging_bytes_.erase(queue.get());
  for (const auto& pool : idle_scratch_pools_) pool->trim();
}

}  // namespace headrace
