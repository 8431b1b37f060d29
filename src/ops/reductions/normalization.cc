#include "ops/reductions/normalization.h"

#include <algorithm>
#include <limits>

#include "core/gpu_queue.h"
#include "core/pool.h"
#include "kernels/reduce/reduce.h"
#include "kernels/reduce/standardize.h"
#include "ops/reductions/reduced_axes.h"

namespace headrace {
namespace {

using kernels::Ending;
using kernels::Fold;

// Finds the statistics of samples on either device, and owns their memory.
class Statistics {
 public:
  using PerSample = std::vector<const float*>;

  Statistics(std::span<const NormalizedSample> samples, Workspace& workspace, bool on_gpu)
      : samples_(samples), workspace_(workspace), on_gpu_(on_gpu) {}

  template <class Job>
  void run(const std::vector<Job>& jobs, void (*cpu)(const Job&),
           void (*gpu)(GpuQueue&, std::span<const Job>)) const {
    if (on_gpu_) return gpu(workspace_.gpu(), jobs);
    if (jobs.size() == 1) return cpu(jobs[0]);
    workspace_.parallel_for(static_cast<int>(jobs.size()), [&](int i, int) { cpu(jobs[i]); });
  }

  PerSample given(std::optional<std::vector<float>> NormalizedSample::*member) const {
    PerSample result;
    for (const NormalizedSample& sample : samples_) {
      const std::span<const float> values = (sample.*member).value();
      result.push_back(on_gpu_ ? workspace_.gpu().upload(values) : values.data());
    }
    return result;
  }

  // Sums, or with `centres` sums of squares, ended with a divisor of their terms less `ddof`.
  PerSample measure(const PerSample& centres, const Ending& ending, int ddof, bool pools) {
    const auto ended = [&](int64_t terms) {
      Ending result = ending;
      result.divisor = terms > ddof ? terms - ddof : std::numeric_limits<double>::infinity();
      return result;
    };
    std::vector<kernels::ReduceJob> jobs;
    int64_t count = 0, all_terms = 0;
    for (const NormalizedSample& sample : samples_) {
      const int64_t terms = count_terms(sample.in.shape, sample.axes);
      const View out{nullptr, reduced_shape(sample.in.shape, sample.axes),
                     pools ? DType::kFloat64 : DType::kFloat32};
      jobs.push_back(
          {sample.in,
           out,
           {centres.empty() ? Fold::kSum : Fold::kSquares, sample.axes,
            pools ? Ending{} : ended(terms), centres.empty() ? nullptr : centres[jobs.size()]}});
      count += out.shape.volume();
      all_terms += terms;
    }
    std::byte* next = allocate(count * size_of(jobs[0].out.dtype));
    PerSample result;
    for (kernels::ReduceJob& job : jobs) {
      job.out.data = next;
      result.push_back(job.out.as<const float>());
      next += job.out.bytes();
    }
    reduce(jobs);
    if (!pools) return result;

    const int64_t each = jobs[0].out.shape.volume();
    const View totals{jobs[0].out.data, {std::ssize(jobs), each}, DType::kFloat64};
    const View pooled{allocate(each * sizeof(float)), {each}, DType::kFloat32};
    reduce({{totals, pooled, {Fold::kSum, 0b1, ended(all_terms)}}});
    std::ranges::fill(result, pooled.as<const float>());
    return result;
  }

 private:
  void reduce(const std::vector<kernels::ReduceJob>& jobs) const {
    run(jobs, kernels::reduce, HEADRACE_IF_CUDA(kernels::reduce_batch));
  }

  std::byte* allocate(size_t bytes) {
    held_.push_back(on_gpu_ ? workspace_.gpu().scratch<std::byte>(bytes)
                            : scratch<std::byte>(bytes));
    return held_.back().data();
  }

  std::span<const NormalizedSample> samples_;
  Workspace& workspace_;
  bool on_gpu_;
  std::vector<Array<std::byte>> held_;
};

}  // namespace

void Normalization::run(std::span<const NormalizedSample> samples, Workspace& workspace,
                        bool on_gpu) const {
  Statistics statistics(samples, workspace, on_gpu);
  const auto means = samples[0].means ? statistics.given(&NormalizedSample::means)
                                      : statistics.measure({}, {Ending::kMean}, 0, pools);
  const auto factors =
      samples[0].factors
          ? statistics.given(&NormalizedSample::factors)
          : statistics.measure(means, {Ending::kInverseRoot, 1, epsilon, scale}, ddof, pools);
  std::vector<kernels::StandardizeJob> jobs;
  jobs.reserve(samples.size());
  for (size_t i = 0; i < samples.size(); i++) {
    jobs.push_back({samples[i].in, samples[i].out, {samples[i].axes, means[i], factors[i], shift}});
  }
  statistics.run(jobs, kernels::standardize, HEADRACE_IF_CUDA(kernels::standardize_batch));
}

}  // namespace headrace
