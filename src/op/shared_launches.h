// Lets several operators that use one GPU kernel launch it together.
#pragma once

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "op/op.h"

namespace headrace {

// Tells kernels apart, whatever their jobs.
using KernelId = void (*)();

// Jobs that wait for their kernels. None may read what another writes.
class SharedLaunches {
 public:
  template <class Params>
  std::vector<kernels::Job<Params>>& jobs_for(GpuKernel<Params> kernel) {
    const auto id = reinterpret_cast<KernelId>(kernel);
    const auto found = std::ranges::find(launches_, id, [](const auto& each) { return each->id; });
    Launch& launch = found != launches_.end()
                         ? **found
                         : *launches_.emplace_back(std::make_unique<LaunchOf<Params>>(id));
    return static_cast<LaunchOf<Params>&>(launch).jobs;
  }

  void launch(GpuQueue& gpu) const {
    for (const auto& each : launches_) each->launch(gpu);
  }

 private:
  struct Launch {
    explicit Launch(KernelId kernel) : id(kernel) {}
    virtual ~Launch() = default;
    virtual void launch(GpuQueue& gpu) const = 0;

    KernelId id;
  };

  template <class Params>
  struct LaunchOf final : Launch {
    using Launch::Launch;
    void launch(GpuQueue& gpu) const override {
      launch_by_kind<Params>(gpu, jobs, reinterpret_cast<GpuKernel<Params>>(id));
    }

    std::vector<kernels::Job<Params>> jobs;
  };

  std::vector<std::unique_ptr<Launch>> launches_;
};

// A BatchOperator that has one output, which one kernel fills.
class SharingOperator {
 public:
  virtual ~SharingOperator() = default;
  virtual KernelId kernel() const = 0;

  // Makes the output, and adds the jobs that fill it.
  virtual void plan(Batch& batch, SharedLaunches& launches) const = 0;
};

// For a GPU kernel that takes the jobs of any operators side by side. So it must not assume that
// their parameters have anything in common.
template <class Op, class Params>
class SharingOnGpu final : public OnGpu<Op, Params>, public SharingOperator {
 public:
  using OnGpu<Op, Params>::OnGpu;

  KernelId kernel() const override { return reinterpret_cast<KernelId>(this->kernel_); }

  void plan(Batch& batch, SharedLaunches& launches) const override {
    this->add_jobs(batch, launches.jobs_for<Params>(this->kernel_));
  }
};

// `register_op` for such a kernel.
template <class Op, class Params>
Registered register_sharing_op(const char* name, CpuKernel<Params> cpu, GpuKernel<Params> gpu) {
  return register_wrapped<Op>(name, {Backend::kCpu, Backend::kGpu}, [=](Op op, const Node& node) {
    return wrap_with_kernels<SharingOnGpu>(std::move(op), node, cpu, gpu);
  });
}

}  // namespace headrace
