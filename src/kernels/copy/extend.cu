#include <vector>

#include "kernels/common/task_grid.cuh"
#include "kernels/copy/copy.h"
#include "kernels/copy/extend.h"

namespace headrace::kernels {
namespace {

struct ExtendAxis {
  int64_t start, in_extent, out_extent;
};

// An item is a few consecutive elements of the output.
template <class T>
struct ExtendTask {
  static constexpr int kRun = 16 / sizeof(T);

  const T* in;
  T* out;
  int64_t elements, cell;
  int rank;
  Border border;
  const ExtendAxis* axes;

  __host__ __device__ int64_t items() const { return divide_up<int64_t>(elements, kRun); }

  __device__ const T* source_of(int64_t index) const {
    int64_t offset = 0, stride = cell;
    for (int k = rank - 1; k >= 0; k--) {
      const ExtendAxis axis = axes[k];
      offset += inside(axis.start + index % axis.out_extent, axis.in_extent, border) * stride;
      stride *= axis.in_extent;
      index /= axis.out_extent;
    }
    return in + offset;
  }

  __device__ void operator()(int64_t item) const {
    const int64_t first = item * kRun, end = std::min<int64_t>(first + kRun, elements);
    int64_t index = first / cell, within = first % cell;
    for (int64_t at = first; at < end; index++, within = 0) {
      const T* source = source_of(index);
      while (within < cell && at < end) out[at++] = source[within++];
    }
  }
};

// `moved` has the place of each job's result, in the type of its input.
template <class T>
void launch_extend(GpuQueue& gpu, std::span<const Job<ExtendParams>> jobs,
                   std::span<const View> moved) {
  std::vector<ExtendTask<T>> tasks;
  for (size_t i = 0; i < jobs.size(); i++) {
    const auto& [in, out, params] = jobs[i];
    const Cells cells(jobs[i]);
    const auto axes = gpu.stage<ExtendAxis>(kMaxRank);
    for (int k = 0; k < cells.rank; k++)
      axes.host[k] = {params.start[k], in.shape[k], out.shape[k]};
    tasks.push_back({static_cast<const T*>(in.data), static_cast<T*>(moved[i].data),
                     out.shape.volume(), cells.bytes / static_cast<int64_t>(sizeof(T)), cells.rank,
                     params.border, axes.device});
  }
  launch_items<ExtendTask<T>>(gpu, tasks);
}

}  // namespace

void extend_batch(GpuQueue& gpu, std::span<const Job<ExtendParams>> jobs) {
  if (jobs.empty()) return;
  const DType dtype = jobs[0].in.dtype;
  std::vector<Array<char>> between;
  std::vector<View> moved;
  std::vector<CopyJob> conversions;
  for (const auto& [in, out, params] : jobs) {
    moved.push_back({out.data, out.shape, dtype});
    if (dtype == out.dtype || out.bytes() == 0) continue;
    moved.back().data = between.emplace_back(gpu.scratch<char>(moved.back().bytes())).data();
    conversions.push_back({moved.back(), out, CopyParams::identity(out.shape)});
  }
  visit_size(dtype, [&]<class T>(T) { launch_extend<T>(gpu, jobs, moved); });
  if (!conversions.empty()) copy_batch(gpu, conversions);
}

}  // namespace headrace::kernels
