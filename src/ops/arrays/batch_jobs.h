// For operators that plan with the whole batch in view, on either device.
#pragma once

#include <utility>
#include <vector>

#include "op/adapters.h"

namespace headrace::arrays {

template <class Params>
void run_jobs(Batch& batch, const std::vector<kernels::Job<Params>>& jobs, CpuKernel<Params> cpu,
              GpuKernel<Params> gpu) {
  if (batch.node().backend() == Backend::kGpu) {
    launch_by_kind<Params>(batch.gpu(), jobs, gpu);
  } else if (!jobs.empty()) {
    batch.workspace().parallel_for(static_cast<int>(jobs.size()),
                                   [&](int i, int /*thread*/) { cpu(jobs[i]); });
  }
}

// Allocates an output that each sample has declared, and pairs it with the sample's plan.
template <class Params>
std::vector<kernels::Job<Params>> make_jobs(Batch& batch, int output, std::vector<Params> plans) {
  std::vector<kernels::Job<Params>> jobs;
  if (plans.empty()) return jobs;
  batch.allocate_output(output);
  jobs.reserve(plans.size());
  for (int i = 0; i < batch.size(); i++) {
    jobs.push_back({first_input(batch[i]), batch[i].output(output), std::move(plans[i])});
  }
  return jobs;
}

// `plan(sample)` declares the first output. A sample for which it throws leaves the batch.
template <class Params, class Plan>
void plan_and_run(Batch& batch, Plan plan, CpuKernel<Params> cpu, GpuKernel<Params> gpu) {
  std::vector<Params> plans;
  plans.reserve(batch.size());
  batch.for_each([&](Sample& sample) { plans.push_back(plan(sample)); });
  run_jobs(batch, make_jobs(batch, 0, std::move(plans)), cpu, gpu);
}

}  // namespace headrace::arrays
