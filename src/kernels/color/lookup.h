// Replaces each integer by its entry in a table.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "kernels/common/job.h"

namespace headrace::kernels {

constexpr int kByteLevels = 256;

// Elements of the output's type, at least kByteLevels of them. The last also serves every key that
// is outside the table. All jobs of a batch have the same table.
using LookupEntries = std::shared_ptr<const std::vector<uint8_t>>;

void look_up(const Job<LookupEntries>& job);
void look_up_batch(GpuQueue& gpu, std::span<const Job<LookupEntries>> jobs);

// The same work in plain pointers, all on one device. Consecutive elements take turns among
// `channels` tables, which lie one after another.
struct LookupTask {
  const uint8_t *in, *tables;
  uint8_t* out;
  int64_t elements;
  int channels, table_size;
};

// From bytes to bytes.
void look_up_bytes(const LookupTask& task);

void launch_lookups(GpuQueue& gpu, std::span<const LookupTask> tasks, DType in, size_t out_size);

}  // namespace headrace::kernels
