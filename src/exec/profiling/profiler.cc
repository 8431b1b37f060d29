#include "exec/profiling/profiler.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "graph/graph.h"

namespace headrace {
namespace {

// Timing one operator on one sample takes up to 0.2 us. It is done once for this much work.
constexpr int64_t kWorkPerTiming = 50'000;
constexpr int64_t kLongestStride = 256;

std::string fused_name(const Task& task) {
  std::string name;
  for (const Node* node : task.members) {
    if (!name.empty()) name += " + ";
    name += node->spec.display_name.empty() ? node->spec.schema : node->spec.display_name;
  }
  return name;
}

}  // namespace

void Occupancy::enter() {
  const std::lock_guard lock(mutex_);
  if (count_++ == 0) since_ = monotonic_ns();
}

void Occupancy::leave() {
  const std::lock_guard lock(mutex_);
  if (--count_ == 0) total_ += monotonic_ns() - since_;
}

int64_t Occupancy::total() const {
  const std::lock_guard lock(mutex_);
  return total_ + (count_ > 0 ? monotonic_ns() - since_ : 0);
}

void Occupancy::reset() {
  const std::lock_guard lock(mutex_);
  total_ = 0;
  since_ = monotonic_ns();
}

Profiler::Profiler(const Graph& graph, size_t num_stages)
    : blank_{.tasks = std::vector<TaskCounters>(graph.tasks.size()),
             .stages = std::vector<StageCounters>(num_stages),
             .edges = std::vector<EdgeCounters>(graph.edges.size())},
      first_(blank_),
      later_(blank_) {
  for (const Task& task : graph.tasks) task_names_.push_back(fused_name(task));
}

Counters Profiler::total() const {
  const std::lock_guard lock(mutex_);
  if (later_.batches == 0 && first_.batches > 0) return first_;
  Counters total = later_;
  total.storage_busy = storage.total();
  total.gpu_busy = gpu.total();
  return total;
}

void Profiler::reset() {
  const std::lock_guard lock(mutex_);
  Counters sizes = first_ = blank_;
  sizes.add_sizes(later_);
  later_ = std::move(sizes);
  network.requests = network.retries = network.bytes = network.time = 0;
  storage.reset();
  gpu.reset();
}

void Profiler::add(int64_t iteration, const Counters& counters) {
  const std::lock_guard lock(mutex_);
  if (iteration == 0) {
    first_.add(counters);
    first_.storage_busy = storage.total();
    first_.gpu_busy = gpu.total();
    storage.reset();
    gpu.reset();
    later_.add_sizes(counters);
    return;
  }
  later_.add(counters);

  // From the whole run, since a small batch may have had no sample timed.
  int64_t work = 1;
  for (const TaskCounters& task : later_.tasks) work += task.sample_time + task.read_time;
  const double timings = static_cast<double>(later_.samples) * later_.tasks.size();
  const double stride = std::clamp<double>(timings * kWorkPerTiming / work, 1, kLongestStride);
  // A short run is timed closely whatever that costs, or its figures would rest on nothing.
  const auto most = static_cast<uint64_t>(later_.samples / 64 + 1);
  sample_stride_ = static_cast<int>(
      std::min(std::bit_ceil(static_cast<uint64_t>(stride)), std::bit_floor(most)));
}

}  // namespace headrace
