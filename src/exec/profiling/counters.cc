#include "exec/profiling/counters.h"

#include <algorithm>

namespace headrace {

void Counters::add(const Counters& other) {
  batches += other.batches;
  samples += other.samples;
  for (size_t i = 0; i < tasks.size(); i++) {
    tasks[i].sample_time += other.tasks[i].sample_time;
    tasks[i].read_time += other.tasks[i].read_time;
    tasks[i].batch_time += other.tasks[i].batch_time;
    tasks[i].gpu_time += other.tasks[i].gpu_time;
  }
  for (size_t i = 0; i < stages.size(); i++) {
    stages[i].elapsed += other.stages[i].elapsed;
    stages[i].waited += other.stages[i].waited;
    stages[i].launch_time += other.stages[i].launch_time;
    stages[i].copy_time += other.stages[i].copy_time;
  }
  for (size_t i = 0; i < edges.size(); i++) edges[i].bytes += other.edges[i].bytes;
  output_time += other.output_time;
  decoded_on_host += other.decoded_on_host;
  decoded_by_library += other.decoded_by_library;
  add_sizes(other);
}

void Counters::add_sizes(const Counters& other) {
  const auto raise = [](int64_t& size, int64_t to) { size = std::max(size, to); };
  for (size_t i = 0; i < edges.size(); i++) {
    raise(edges[i].largest_batch, other.edges[i].largest_batch);
    raise(edges[i].largest_sample, other.edges[i].largest_sample);
  }
  raise(memory.host, other.memory.host);
  raise(memory.pinned, other.memory.pinned);
  raise(memory.gpu, other.memory.gpu);
}

}  // namespace headrace
