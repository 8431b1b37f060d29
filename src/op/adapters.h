// Wrap an operator's plain struct in the interface that the executor runs.
#pragma once

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "kernels/common/job.h"
#include "op/frames.h"
#include "op/fusable.h"
#include "op/kinds.h"
#include "op/operator.h"
#include "op/reader.h"

namespace headrace {

template <class Params>
using CpuKernel = void (*)(const kernels::Job<Params>&);
template <class Params>
using GpuKernel = void (*)(GpuQueue&, std::span<const kernels::Job<Params>>);

// A kernel's input; empty for an operator that has none.
inline View first_input(const Sample& sample) {
  return sample.num_inputs() > 0 ? View(sample.input(0)) : View();
}

// Calls `take(job)` for the one job of a plan, or for each of its slices.
template <class Params, class Take>
void for_each_job(const View& in, const View& out, Params&& params, Take take) {
  take({in, out, std::forward<Params>(params)});
}
template <class Params, class Take>
void for_each_job(const View& in, const View& out, Slices<Params>&& slices, Take take) {
  const int64_t count = count_slices(out, slices.axes), frames = std::ssize(slices.frames);
  for (int64_t i = 0; i < count; i++) {
    take({slices.repeats_input ? in : slice_of(in, slices.axes, i), slice_of(out, slices.axes, i),
          slices.frames[i / (count / frames)]});
  }
}

// Kernels are promised jobs of one kind. Samples nearly always are, but nothing makes them so.
template <class Params>
void launch_by_kind(GpuQueue& gpu, std::span<const kernels::Job<Params>> jobs,
                    GpuKernel<Params> kernel) {
  const auto alike = [](const View& a, const View& b) {
    return a.dtype == b.dtype && a.rank() == b.rank() && a.layout == b.layout;
  };
  while (!jobs.empty()) {
    size_t count = 1;
    while (count < jobs.size() && alike(jobs[count].in, jobs[0].in) &&
           alike(jobs[count].out, jobs[0].out)) {
      count++;
    }
    kernel(gpu, jobs.first(count));
    jobs = jobs.subspan(count);
  }
}

template <class Op, class Params>
class OnCpu final : public SampleOperator {
 public:
  OnCpu(Op op, CpuKernel<Params> kernel) : op_(std::move(op)), kernel_(kernel) {}

  void run(Sample& sample) const override {
    auto plan = op_.plan(sample);
    for_each_job(first_input(sample), sample.allocate_output(0), std::move(plan), kernel_);
  }

 private:
  Op op_;
  CpuKernel<Params> kernel_;
};

template <class Op, class Params>
class OnGpu : public BatchOperator {
 public:
  OnGpu(Op op, GpuKernel<Params> kernel) : op_(std::move(op)), kernel_(kernel) {}

  void run(Batch& batch) final {
    std::vector<kernels::Job<Params>> jobs;
    add_jobs(batch, jobs);
    launch_by_kind<Params>(batch.gpu(), jobs, kernel_);
  }

 protected:
  // Makes the batch's output, and adds the jobs that fill it.
  void add_jobs(Batch& batch, std::vector<kernels::Job<Params>>& jobs) const {
    std::vector<decltype(op_.plan(std::declval<Sample&>()))> plans;
    plans.reserve(batch.size());
    batch.for_each([&](Sample& sample) { plans.push_back(op_.plan(sample)); });
    if (plans.empty()) return;
    batch.allocate_output(0);

    jobs.reserve(jobs.size() + plans.size());
    for (int i = 0; i < batch.size(); i++) {
      for_each_job(first_input(batch[i]), batch[i].output(0), std::move(plans[i]),
                   [&](kernels::Job<Params>&& job) { jobs.push_back(std::move(job)); });
    }
  }

  const Op op_;
  const GpuKernel<Params> kernel_;
};

template <FusableOp Op>
class AsFusable final : public FusableOperator {
 public:
  explicit AsFusable(Op op) : op_(std::move(op)) {}

  StepTraits traits() const override {
    if constexpr (CopyOp<Op>) return {op_.traits(), StepTraits::kCopy};
    return {{}, DecodeOp<Op> ? StepTraits::kDecode : StepTraits::kResample};
  }
  Step plan(Sample& sample) const override { return op_.plan(sample); }

 private:
  Op op_;
};

template <SampleOp Op>
class AsSampleOperator final : public SampleOperator {
 public:
  explicit AsSampleOperator(Op op) : op_(std::move(op)) {}
  void run(Sample& sample) const override { op_.run(sample); }

 private:
  Op op_;
};

template <BatchOp Op>
class AsBatchOperator final : public BatchOperator {
 public:
  explicit AsBatchOperator(Op op) : op_(std::move(op)) {}
  void run(Batch& batch) override { op_.run(batch); }
  bool is_pure() const override { return PureBatchOp<Op>; }

  std::string save_state() override {
    if constexpr (StatefulBatchOp<Op>) return op_.save_state();
    return BatchOperator::save_state();
  }
  void restore_state([[maybe_unused]] std::string_view state) override {
    if constexpr (StatefulBatchOp<Op>) op_.restore_state(state);
  }

 private:
  Op op_;
};

template <ReaderOp Op>
class AsReader : public Reader {
 public:
  explicit AsReader(Op op) : op_(std::move(op)) {}
  const SamplingOptions& sampling() const override { return op_.sampling(); }
  int64_t size() const override { return op_.size(); }
  uint64_t fingerprint() const override { return op_.fingerprint(); }
  void load(int64_t record, Sample& sample) const override { op_.load(record, sample); }
  std::string name(int64_t record) const override { return std::string(op_.name(record)); }

 protected:
  Op op_;
};

template <LabelledReaderOp Op>
class AsLabelledReader : public AsReader<Op> {
 public:
  using AsReader<Op>::AsReader;
  std::optional<int32_t> label(int64_t record) const override { return this->op_.label(record); }
};

template <AnnotatedReaderOp Op>
class AsAnnotatedReader : public AsReader<Op> {
 public:
  using AsReader<Op>::AsReader;
  uint64_t annotations_hash() const override { return this->op_.annotations_hash(); }
};

// Adds to any of the readers' adapters.
template <template <class> class Adapter, NamesClasses Op>
class WithClasses final : public Adapter<Op> {
 public:
  explicit WithClasses(Op op) : Adapter<Op>(std::move(op)) {}
  ClassNames classes() const override { return this->op_.classes(); }
};

template <template <class> class Adapter, class Op>
std::unique_ptr<Operator> wrap_in(Op op, const Node& /*node*/) {
  return std::make_unique<Adapter<Op>>(std::move(op));
}

template <template <class, class> class GpuAdapter, class Op, class Params>
std::unique_ptr<Operator> wrap_with_kernels(Op op, const Node& node, CpuKernel<Params> cpu,
                                            GpuKernel<Params> gpu) {
  if (node.backend() == Backend::kCpu) {
    return std::make_unique<OnCpu<Op, Params>>(std::move(op), cpu);
  }
  return std::make_unique<GpuAdapter<Op, Params>>(std::move(op), gpu);
}

}  // namespace headrace
