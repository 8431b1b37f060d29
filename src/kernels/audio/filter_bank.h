// Multiplies one axis of a float sample by a matrix whose rows may be mostly zeros.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "kernels/common/job.h"

namespace headrace::kernels {

// Filters go four at a time, so that each input that is loaded serves four sums.
constexpr int kFiltersInGroup = 4;

struct FilterGroup {
  int first, count;  // the inputs that any of its filters weighs
  int weights;       // where its own start: four for each of those inputs
};

struct FilterBank {
  FilterBank(int64_t filter_count, int64_t input_count,
             const std::function<double(int filter, int input)>& weight);

  int filters = 0, inputs = 0;
  std::vector<FilterGroup> groups;
  std::vector<float> weights;
};

struct FilterBankParams {
  std::shared_ptr<const FilterBank> bank;
  int axis = 0;
};

using FilterBankJob = Job<FilterBankParams>;

void apply_filter_bank(const FilterBankJob& job);
void apply_filter_bank_batch(GpuQueue& gpu, std::span<const FilterBankJob> jobs);

}  // namespace headrace::kernels
