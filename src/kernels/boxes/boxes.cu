// The GPU's side of flip_boxes.h and encode_boxes.h.
#include <vector>

#include "kernels/boxes/encode_boxes.h"
#include "kernels/boxes/flip_boxes.h"
#include "kernels/common/task_grid.cuh"

namespace headrace::kernels {
namespace {

// Boxes that are cut from a larger tensor may start at any float.
__device__ float4 load_box(const void* boxes, int64_t index) {
  if (reinterpret_cast<uintptr_t>(boxes) % sizeof(float4) == 0) {
    return __ldg(static_cast<const float4*>(boxes) + index);
  }
  const float* box = static_cast<const float*>(boxes) + 4 * index;
  return {box[0], box[1], box[2], box[3]};
}

__device__ Corners load_corners(const Corners* boxes, int64_t index) {
  const float4 box = load_box(boxes, index);
  return {box.x, box.y, box.z, box.w};
}

struct FlipBoxesTask {
  const void* in;
  float4* out;
  int64_t count;
  BoxFlip flip;

  __host__ __device__ int64_t items() const { return count; }
  __device__ void operator()(int64_t item) const {
    float4 box = load_box(in, item);
    flip.apply(box.x, box.y, box.z, box.w);
    out[item] = box;
  }
};

struct EncodeBoxesTask {
  EncodeJob job;
  const Corners* anchors;
  int32_t anchor_count;
  int32_t* claims;  // each box's best anchor
  BoxEncoding encoding;

  __host__ __device__ int64_t items() const { return anchor_count; }
  __device__ void operator()(int64_t item) const {
    const Corners anchor = load_corners(anchors, item);
    float best = 0;
    int32_t chosen = 0;
    for (int32_t box = 0; box < job.count; box++) {
      const bool is_claimed = __ldg(claims + box) == item;
      const float overlap = is_claimed ? FLT_MAX : overlap_of(load_corners(job.boxes, box), anchor);
      if (overlap >= best) best = overlap, chosen = box;
    }

    Centred result = encoding.unmatched(anchor);
    int32_t label = 0;
    if (best > encoding.threshold) {
      result = encoding.matched(anchor, load_corners(job.boxes, chosen));
      label = job.labels[chosen];
    }
    reinterpret_cast<float4*>(job.anchor_boxes)[item] = {result.x, result.y, result.width,
                                                         result.height};
    job.anchor_labels[item] = label;
  }
};

constexpr int kClaimThreads = 256;

// One block for each box.
__global__ void __launch_bounds__(kClaimThreads) claim_anchors(TaskGrid<EncodeBoxesTask> grid) {
  const auto share = grid.mine();
  const Corners* anchors = share.task.anchors;
  const int32_t count = share.task.anchor_count;
  const Corners box = load_corners(share.task.job.boxes, share.block);

  float best = 0;
  int32_t chosen = 0;
  for (int32_t anchor = threadIdx.x; anchor < count; anchor += kClaimThreads) {
    const float overlap = overlap_of(box, load_corners(anchors, anchor));
    if (overlap >= best) best = overlap, chosen = anchor;
  }
  const auto keep_better = [&](float overlap, int32_t anchor) {
    if (overlap > best || (overlap == best && anchor > chosen)) best = overlap, chosen = anchor;
  };
  for (int distance = 16; distance > 0; distance /= 2) {
    const float overlap = __shfl_down_sync(~0u, best, distance);
    keep_better(overlap, __shfl_down_sync(~0u, chosen, distance));
  }

  constexpr int kWarps = kClaimThreads / 32;
  __shared__ float overlaps[kWarps];
  __shared__ int32_t winners[kWarps];
  if (threadIdx.x % 32 == 0) overlaps[threadIdx.x / 32] = best, winners[threadIdx.x / 32] = chosen;
  __syncthreads();
  if (threadIdx.x == 0) {
    for (int warp = 1; warp < kWarps; warp++) keep_better(overlaps[warp], winners[warp]);
    share.task.claims[share.block] = chosen;
  }
}

}  // namespace

void flip_boxes_batch(GpuQueue& gpu, std::span<const Job<BoxFlip>> jobs) {
  std::vector<FlipBoxesTask> tasks;
  tasks.reserve(jobs.size());
  for (const auto& job : jobs) {
    tasks.push_back({job.in.data, job.out.as<float4>(), job.in.shape.volume() / 4, job.params});
  }
  launch_items<FlipBoxesTask>(gpu, tasks);
}

void encode_boxes_batch(GpuQueue& gpu, const AnchorTable& table, std::span<const EncodeJob> jobs) {
  size_t boxes = 0;
  for (const EncodeJob& job : jobs) boxes += job.count;
  const auto claims = gpu.scratch<int32_t>(std::max<size_t>(boxes, 1));
  const Corners* anchors = gpu.upload<Corners>(table.anchors);

  const auto staged = gpu.stage<EncodeBoxesTask>(jobs.size());
  int32_t* next = claims.data();
  for (size_t i = 0; i < jobs.size(); next += jobs[i++].count) {
    staged.host[i] = {jobs[i], anchors, static_cast<int32_t>(table.anchors.size()), next,
                      table.encoding};
  }
  const std::span<const EncodeBoxesTask> tasks(staged.host, jobs.size());
  launch_tasks(gpu, claim_anchors, tasks, kClaimThreads,
               [](const EncodeBoxesTask& task) { return task.job.count; });
  launch_items(gpu, tasks);
}

}  // namespace headrace::kernels
