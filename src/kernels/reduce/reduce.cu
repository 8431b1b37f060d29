// Two steps: threads fold stripes of the input into partial totals, then a team of threads folds
// the terms of each result. Results with few terms need only the second, or a single thread.
#include <bit>
#include <vector>

#include "kernels/common/divisor.h"
#include "kernels/common/elements.cuh"
#include "kernels/reduce/reduce.h"
#include "kernels/reduce/stripes.cuh"

namespace headrace::kernels {
namespace {

struct StripeFold {
  Stripes stripes;
  ReduceParams params;
  const void* in;
  DType dtype;
  void* partials;  // for each result, `parts()` totals

  __host__ __device__ uint32_t parts_in_plane() const {
    return stripes.width / static_cast<uint32_t>(stripes.planes.columns);
  }
  __host__ __device__ int64_t parts() const {
    return stripes.planes.reduced.count * parts_in_plane();
  }

  struct Target {
    uint32_t result;
    int64_t partial;
  };
  __device__ Target target_of(const Stripes::Stripe& stripe, int position) const {
    const uint32_t place = stripes.place_of(position), columns = stripes.planes.columns;
    const uint32_t result = stripe.kept * columns + place % columns;
    return {result, result * parts() + stripe.reduced * parts_in_plane() + place / columns};
  }
};

// Float holds the sum of this many squared bytes exactly.
constexpr int64_t kMostLines = 256, kFewestLines = 16;

template <class In, Fold kFold>
__global__ void __launch_bounds__(kStripeThreads) fold_stripes(TaskGrid<StripeFold> grid) {
  // Only a sum of floats needs more: the mean of a constant must be that constant.
  using Total = std::conditional_t<std::is_same_v<In, float> && kFold == Fold::kSum, double, float>;
  const auto share = grid.mine();
  const StripeFold& task = share.task;
  const uint32_t thread = share.block * kStripeThreads + threadIdx.x;
  if (thread >= task.stripes.threads()) return;
  const auto stripe = task.stripes.stripe_of(thread);
  const In* in = static_cast<const In*>(task.in) + stripe.offset;
  const int start = stripe.start - past_four(in);
  const int64_t size = task.stripes.planes.size(), width = task.stripes.width;

  Total totals[4], centres[4];
  HEADRACE_UNROLL
  for (int j = 0; j < 4; j++) {
    totals[j] = empty_total<Total>(kFold);
    centres[j] =
        kFold == Fold::kSquares ? task.params.centre(task.target_of(stripe, start + j).result) : 0;
  }
  const auto fold_edge = [&](int64_t at) {
    HEADRACE_UNROLL
    for (int j = 0; j < 4; j++) {
      if (at + j < 0 || at + j >= size) continue;
      totals[j] = fold_in<Total>(kFold, totals[j], in[at + j], centres[j]);
    }
  };
  const auto fold_four = [&](const Four<In>& four) {
    HEADRACE_UNROLL
    for (int j = 0; j < 4; j++)
      totals[j] = fold_in<Total>(kFold, totals[j], four.at[j], centres[j]);
  };

  int64_t at = start;
  if (at < 0) {
    fold_edge(at);
    at += width;
  }
  constexpr int kInFlight = sizeof(In) == 1 ? 8 : 4;
  for (; at + (kInFlight - 1) * width + 4 <= size; at += kInFlight * width) {
    Four<In> fours[kInFlight];
    HEADRACE_UNROLL
    for (int i = 0; i < kInFlight; i++) {
      fours[i] = *reinterpret_cast<const Four<In>*>(in + at + i * width);
    }
    HEADRACE_UNROLL
    for (int i = 0; i < kInFlight; i++) fold_four(fours[i]);
  }
  HEADRACE_NO_UNROLL
  for (; at + 4 <= size; at += width) {
    const Four<In> four = *reinterpret_cast<const Four<In>*>(in + at);
    fold_four(four);
  }
  fold_edge(at);
  HEADRACE_UNROLL
  for (int j = 0; j < 4; j++) {
    static_cast<double*>(task.partials)[task.target_of(stripe, start + j).partial] = totals[j];
  }
}

// Here four neighbouring threads share a stripe.
template <class Total>
__global__ void __launch_bounds__(kStripeThreads) fold_stripes_of_any(TaskGrid<StripeFold> grid) {
  const auto share = grid.mine();
  const StripeFold& task = share.task;
  const uint32_t thread = share.block * (kStripeThreads / 4) + threadIdx.x / 4;
  if (thread >= task.stripes.threads()) return;
  const auto stripe = task.stripes.stripe_of(thread);
  const int start = stripe.start + threadIdx.x % 4;
  const auto target = task.target_of(stripe, start);
  const Fold fold = task.params.fold;
  const Total centre = task.params.centre(target.result);
  Total total = empty_total<Total>(fold);
  HEADRACE_NO_UNROLL
  for (int64_t at = start; at < task.stripes.planes.size(); at += task.stripes.width) {
    total =
        fold_in(fold, total, read_element<Total>(task.in, task.dtype, stripe.offset + at), centre);
  }
  static_cast<Total*>(task.partials)[target.partial] = total;
}

struct TeamFold {
  Planes planes;
  ReduceParams params;
  const void* in;
  void* out;
  DType in_type, out_type;
  int team_bits;      // 2 to this power threads share a result
  bool has_partials;  // `in` holds the first step's totals, a row for each result
};

__device__ void write_wrapped(void* out, DType dtype, uint32_t i, uint64_t bits) {
  visit_element(dtype, [&]<class T>(T) {
    if constexpr (std::is_integral_v<T>) static_cast<UnsignedOfSize<sizeof(T)>*>(out)[i] = bits;
  });
}

template <class Total>
__device__ __forceinline__ void write_result(void* out, DType dtype, uint32_t result,
                                             const Ending& ending, Total total) {
  if constexpr (std::is_integral_v<Total>) {
    write_wrapped(out, dtype, result, total);
  } else if (ending.kind == Ending::kWrapped) {
    write_wrapped(out, dtype, result, static_cast<int64_t>(total));
  } else {
    write_element(out, dtype, result, ending(total));
  }
}

template <class Total>
__global__ void __launch_bounds__(kStripeThreads) fold_in_teams(TaskGrid<TeamFold> grid) {
  __shared__ Total totals[kStripeThreads];
  const auto share = grid.mine();
  const TeamFold& task = share.task;
  const Planes& planes = task.planes;
  const Fold fold = task.params.fold;
  const uint32_t team = 1u << task.team_bits, member = threadIdx.x & (team - 1);
  const uint32_t result =
      share.block * (kStripeThreads >> task.team_bits) + (threadIdx.x >> task.team_bits);
  const bool exists = result < planes.results();

  Total total = empty_total<Total>(fold);
  if (exists && task.has_partials) {
    // Few blocks do this step, so each thread keeps several loads in flight.
    const uint32_t terms = planes.terms();
    const Total* row = static_cast<const Total*>(task.in) + size_t{result} * terms;
    for (uint32_t term = member; term < terms; term += 8 * team) {
      Total values[8];
      HEADRACE_UNROLL
      for (uint32_t i = 0; i < 8; i++) {
        values[i] = term + i * team < terms ? row[term + i * team] : empty_total<Total>(fold);
      }
      HEADRACE_UNROLL
      for (const Total value : values) total = merge_totals(fold, total, value);
    }
  } else if (exists) {
    const uint32_t columns = planes.columns, rows = planes.rows, terms = planes.terms();
    const uint32_t kept = columns == 1 ? result : result / columns;
    const uint32_t first = planes.kept.offset(kept) + (result - kept * columns);
    const Total centre = task.params.centre(result);
    HEADRACE_NO_UNROLL
    for (uint32_t term = member; term < terms; term += team) {
      const uint32_t at = terms == rows
                              ? term * columns
                              : planes.reduced.offset(term / rows) + term % rows * columns;
      total = fold_in(fold, total, read_element<Total>(task.in, task.in_type, first + at), centre);
    }
  }
  for (uint32_t half = team / 2; half > 0; half /= 2) {
    if (member >= half && member < 2 * half) totals[threadIdx.x] = total;
    __syncthreads();
    if (member < half) total = merge_totals(fold, total, totals[threadIdx.x + half]);
  }
  if (exists && member == 0)
    write_result(task.out, task.out_type, result, task.params.ending, total);
}

// Planes of few rows that follow each other, such as the channels of pixels. An item is a result.
template <class In>
struct ShortFold {
  const In* in;
  void* out;
  DType out_type;
  uint32_t results, rows;
  Divisor columns;
  ReduceParams params;

  __host__ __device__ int64_t items() const { return results; }

  __device__ void operator()(int64_t item) const {
    using Total = std::conditional_t<std::is_same_v<In, float>, double, float>;
    constexpr uint32_t kTogether = 4;  // loads that wait for memory at once
    const auto result = static_cast<uint32_t>(item);
    uint32_t plane = result;
    const uint32_t column = columns.split(plane), first = plane * rows * columns.value + column;
    const Total centre = params.centre(result);
    Total total = empty_total<Total>(params.fold);
    HEADRACE_NO_UNROLL
    for (uint32_t row = 0; row < rows; row += kTogether) {
      In terms[kTogether];
      HEADRACE_UNROLL
      for (uint32_t i = 0; i < kTogether; i++) {
        terms[i] = row + i < rows ? __ldg(in + (first + (row + i) * columns.value)) : 0;
      }
      HEADRACE_UNROLL
      for (uint32_t i = 0; i < kTogether; i++) {
        if (row + i < rows) total = fold_in<Total>(params.fold, total, terms[i], centre);
      }
    }
    write_result(out, out_type, result, params.ending, total);
  }
};

template <class In>
bool try_short_fold(const ReduceJob& job, const Planes& planes, std::vector<ShortFold<In>>& tasks) {
  const DType dtype = std::is_same_v<In, float> ? DType::kFloat32 : DType::kUint8;
  const bool is_one_run = planes.reduced.rank == 0 && planes.kept.rank <= 1;
  if (job.in.dtype != dtype || !is_one_run || planes.rows >= 2 * kFewestLines) return false;
  tasks.push_back({static_cast<const In*>(job.in.data), job.out.data, job.out.dtype,
                   static_cast<uint32_t>(planes.results()), static_cast<uint32_t>(planes.rows),
                   Divisor::of(planes.columns), job.params});
  return true;
}

using StripeKernel = void (*)(TaskGrid<StripeFold>);

template <class In>
StripeKernel stripe_kernel_for(Fold fold) {
  if (fold == Fold::kSum) return fold_stripes<In, Fold::kSum>;
  if (fold == Fold::kSquares) return fold_stripes<In, Fold::kSquares>;
  return fold == Fold::kMin ? fold_stripes<In, Fold::kMin> : fold_stripes<In, Fold::kMax>;
}

int team_bits_for(const Planes& planes) {
  if (planes.terms() < 2 * kFewestLines) return 0;
  return std::bit_width(std::min<uint64_t>(planes.terms() / 4, kStripeThreads)) - 1;
}

// `general` and `teams` keep their totals in one type.
void reduce_with(GpuQueue& gpu, std::span<const ReduceJob> jobs, StripeKernel general,
                 void (*teams)(TaskGrid<TeamFold>)) {
  constexpr int64_t kStripesWanted = 16384;  // of a sample, to keep the GPU busy
  std::vector<StripeFold> first_steps;
  std::vector<TeamFold> last_steps;
  std::vector<ShortFold<uint8_t>> short_bytes;
  std::vector<ShortFold<float>> short_floats;
  std::vector<size_t> second_steps;  // the last step of each first one
  int64_t partial_count = 0;
  for (const ReduceJob& job : jobs) {
    check_fits_stripes(job.in.shape);
    const Planes planes = Planes::of(job.in.shape, job.params.axes);
    if (planes.results() == 0) continue;
    if (try_short_fold(job, planes, short_bytes) || try_short_fold(job, planes, short_floats))
      continue;
    TeamFold last{planes, job.params, job.in.data, job.out.data, job.in.dtype, job.out.dtype};
    if (planes.rows >= kFewestLines && planes.terms() >= 2 * kFewestLines) {
      const int64_t lines =
          std::clamp(job.in.shape.volume() / kStripesWanted, kFewestLines, kMostLines);
      StripeFold first{Stripes::cut(planes, lines), job.params, job.in.data, job.in.dtype};
      partial_count += planes.results() * first.parts();
      second_steps.push_back(last_steps.size());
      first_steps.push_back(first);
      last.planes = Planes::of({planes.results(), first.parts()}, 0b10);
      last.has_partials = true;
    }
    last.team_bits = team_bits_for(last.planes);
    last_steps.push_back(last);
  }

  const Array<uint64_t> partials = gpu.scratch<uint64_t>(partial_count);
  uint64_t* next = partials.data();
  for (size_t i = 0; i < first_steps.size(); i++) {
    TeamFold& second = last_steps[second_steps[i]];
    second.in = first_steps[i].partials = next;
    next += second.planes.results() * second.planes.terms();
  }

  const DType dtype = jobs[0].in.dtype;
  const Fold fold = jobs[0].params.fold;
  const StripeKernel kernel = dtype == DType::kUint8     ? stripe_kernel_for<uint8_t>(fold)
                              : dtype == DType::kFloat32 ? stripe_kernel_for<float>(fold)
                                                         : general;
  const int stripes_in_block = kernel == general ? kStripeThreads / 4 : kStripeThreads;
  launch_tasks(gpu, kernel, first_steps, kStripeThreads, [&](const StripeFold& task) {
    return divide_up(task.stripes.threads(), stripes_in_block);
  });
  launch_tasks(gpu, teams, last_steps, kStripeThreads, [](const TeamFold& task) {
    return divide_up(task.planes.results(), kStripeThreads >> task.team_bits);
  });
  launch_items<ShortFold<uint8_t>>(gpu, short_bytes);
  launch_items<ShortFold<float>>(gpu, short_floats);
}

}  // namespace

void reduce_batch(GpuQueue& gpu, std::span<const ReduceJob> jobs) {
  if (jobs.empty()) return;
  visit_total(jobs[0], [&](auto total) {
    using Total = decltype(total);
    reduce_with(gpu, jobs, fold_stripes_of_any<Total>, fold_in_teams<Total>);
  });
}

}  // namespace headrace::kernels
