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

// Allocates an output that each sample has declared, and fills it by the sample's plan.
template <class Params, class Plan>
void run_plans(Batch& batch, int output, std::vector<Plan> plans, CpuKernel<Params> cpu,
               GpuKernel<Params> gpu) {
  if (plans.empty()) return;
  batch.allocate_output(output);
  std::vector<kernels::Job<Params>> jobs;
  jobs.reserve(plans.size());
  for (int i = 0; i < batch.size(); i++) {
    for_each_job(first_input(batch[i]), batch[i].output(output), std::move(plans[i]),
                 [&](kernels::Job<Params>&& job) { jobs.push_back(std::move(job)); });
  }
  run_jobs(batch, jobs, cpu, gpu);
}

// `plan(sample)` declares the first output. A sample for which it throws leaves the batch.
template <class Params, class Planner>
void plan_and_run(Batch& batch, Planner plan, CpuKernel<Params> cpu, GpuKernel<Params> gpu) {
  std::vector<decltype(plan(std::declval<Sample&>()))> plans;
  plans.reserve(batch.size());
  batch.for_each([&](Sample& sample) { plans.push_back(plan(sample)); });
  run_plans(batch, 0, std::move(plans), cpu, gpu);
}

}  // namespace headrace::arrays
