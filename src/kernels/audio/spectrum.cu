// A block windows, transforms and squares a few frames without their leaving shared memory. Its
// threads take the frames in turn, so that neighbours use neighbouring banks.
#include <algorithm>
#include <vector>

#include "kernels/audio/spectrum.h"
#include "kernels/common/task_grid.cuh"

namespace headrace::kernels {
namespace {

constexpr int kFftThreads = 256;
constexpr size_t kFftSharedBytes = 48 << 10;

struct FrameTeam {
  int frame_bits;  // a block has 2 to this power frames

  __device__ int first() const { return threadIdx.x >> frame_bits; }
  __device__ int step() const { return kFftThreads >> frame_bits; }
  __device__ int spread(int i) const { return i << frame_bits; }
  __device__ static void meet() { __syncthreads(); }
};

struct FrameTask {
  const float *signal, *window;
  const Complex<float>* tables;
  float* out;
  Framing framing;
  FftShape shape;
  int window_length, frame_bits;
  bool takes_root, is_time_major;
  uint32_t blocks;
  Complex<float>* buffers;  // of each block, if they are too large for shared memory
};

__device__ __forceinline__ void transform_frame(const FrameTask& task, int64_t frame,
                                                Complex<float>* data) {
  const FrameTeam team{task.frame_bits};
  const FftShape shape = task.shape;
  const Framing& framing = task.framing;
  const bool exists = frame < framing.frames;
  const int count = exists ? task.window_length : 0;
  const int64_t start = framing.origin + frame * framing.step;
  const float* window = task.window;
  if (shape.is_packed() && framing.stride == 1 && framing.is_inside(frame, count)) {
    const float* in = task.signal + start;
    const auto read = [&](int j) { return j < count ? __ldg(in + j) * __ldg(window + j) : 0; };
    for (int j = team.first(); j < shape.length; j += team.step()) {
      data[team.spread(j)] = {read(2 * j), read(2 * j + 1)};
    }
  } else {
    const auto read = [&](int j) {
      return j < count ? framing.read(task.signal, start + j * framing.stride) * window[j] : 0;
    };
    HEADRACE_NO_UNROLL
    for (int j = team.first(); j < shape.length; j += team.step()) {
      const bool is_packed = shape.is_packed();
      data[team.spread(j)] = {read(is_packed ? 2 * j : j), is_packed ? read(2 * j + 1) : 0};
    }
  }
  team.meet();

  Complex<float>* spare = data + team.spread(shape.size);
  fft(data, spare, shape, task.tables, team);
  if (!exists) return;
  float* out = task.out + (task.is_time_major ? frame * shape.bins() : frame);
  const int64_t stride = task.is_time_major ? 1 : framing.frames;
  const bool takes_root = task.takes_root;
  for_each_bin(data, shape, task.tables, team, [&](int bin, Complex<float> z) {
    const float power = z.re * z.re + z.im * z.im;
    out[bin * stride] = takes_root ? std::sqrt(power) : power;
  });
}

__global__ void __launch_bounds__(kFftThreads, 4) transform_in_shared(TaskGrid<FrameTask> grid) {
  extern __shared__ Complex<float> buffers[];
  const auto share = grid.mine();
  const int bits = share.task.frame_bits, lane = threadIdx.x & ((1 << bits) - 1);
  transform_frame(share.task, (int64_t{share.block} << bits) + lane, buffers + lane);
}

__global__ void __launch_bounds__(kFftThreads) transform_in_global(TaskGrid<FrameTask> grid) {
  const auto share = grid.mine();
  const FrameTask& task = share.task;
  for (int64_t frame = share.block; frame < task.framing.frames; frame += task.blocks) {
    transform_frame(task, frame, task.buffers + int64_t{2} * task.shape.size * share.block);
    __syncthreads();
  }
}

size_t buffer_bytes(const FrameTask& task) {
  return 2 * sizeof(Complex<float>) * task.shape.size << task.frame_bits;
}

void launch_in_global(GpuQueue& gpu, std::vector<FrameTask>& tasks) {
  constexpr size_t kMostBytes = 64 << 20, kMostBlocks = 1024;
  std::vector<Array<std::byte>> buffers;
  for (FrameTask& task : tasks) {
    const size_t blocks = std::min(kMostBlocks, kMostBytes / buffer_bytes(task)) / tasks.size();
    task.blocks = std::clamp<int64_t>(blocks, 1, task.framing.frames);
    buffers.push_back(gpu.scratch<std::byte>(task.blocks * buffer_bytes(task)));
    task.buffers = reinterpret_cast<Complex<float>*>(buffers.back().data());
  }
  launch_tasks(gpu, transform_in_global, tasks, kFftThreads,
               [](const FrameTask& task) { return task.blocks; });
}

}  // namespace

void spectrum_batch(GpuQueue& gpu, std::span<const SpectrumJob> jobs) {
  constexpr int kMostFrameBits = 5;
  std::vector<FrameTask> small, large;
  size_t shared_bytes = 0;
  const SpectrumPlan* uploaded = nullptr;
  FrameTask task{};
  for (const SpectrumJob& job : jobs) {
    const SpectrumParams& params = job.params;
    if (job.out.shape.volume() == 0) continue;
    if (uploaded != params.plan.get()) {
      uploaded = params.plan.get();
      task.window = gpu.upload<float>(uploaded->window);
      task.tables = gpu.upload<Complex<float>>(uploaded->fft.tables);
      task.shape = uploaded->fft.shape;
      task.window_length = static_cast<int>(uploaded->window.size());
      task.frame_bits = kMostFrameBits;
      while (task.frame_bits > 0 && buffer_bytes(task) > kFftSharedBytes) task.frame_bits--;
    }
    task.framing = params.framing;
    task.takes_root = params.takes_root;
    task.is_time_major = params.is_time_major;
    const bool fits = buffer_bytes(task) <= kFftSharedBytes;
    if (fits) shared_bytes = std::max(shared_bytes, buffer_bytes(task));
    for (int64_t i = 0; i < params.signals; i++) {
      task.signal = job.in.as<const float>() + i * params.framing.length;
      task.out = job.out.as<float>() + i * params.framing.frames * task.shape.bins();
      (fits ? small : large).push_back(task);
    }
  }
  launch_tasks(
      gpu, transform_in_shared, small, kFftThreads,
      [](const FrameTask& each) { return divide_up(each.framing.frames, 1 << each.frame_bits); },
      shared_bytes);
  launch_in_global(gpu, large);
}

}  // namespace headrace::kernels
