// The sampler on the GPU. A block makes one tile of the output, strip by strip, and a warp takes
// patches of 8x4 pixels, which touch few rows of the input however they are turned.
#include <map>
#include <vector>

#include "kernels/common/task_grid.cuh"
#include "kernels/warp/pixel.h"

namespace headrace::kernels {
namespace warping {
namespace {

constexpr int kThreads = 256, kPixelsPerThread = 4;
constexpr int kTileWidth = 64, kTileHeight = 64;
constexpr int kStripRows = 16, kRowsPerTurn = kStripRows / kPixelsPerThread;

// A Pixel's `write(source, task, position, out)` makes one pixel. If it has `kStagedBytes`, its
// stores are too narrow for global memory, and pass through shared memory.
template <int kBytes>
struct MovedBytes {
  static constexpr int kStagedBytes = kBytes;
  static __device__ void write(const Source& source, const Task& task, Position at, uint8_t* out) {
    const uint8_t* in = source.nearest(at, task.is_volume);
    HEADRACE_UNROLL
    for (int i = 0; i < kBytes; i++) out[i] = __ldg(in + i);
  }
};

template <class Unit>
struct MovedUnits {
  static constexpr int kStagedBytes = 0;
  static __device__ void write(const Source& source, const Task& task, Position at, uint8_t* out) {
    const auto* in = reinterpret_cast<const Unit*>(source.nearest(at, task.is_volume));
    const int count = task.pixel_bytes / static_cast<int>(sizeof(Unit));
    HEADRACE_NO_UNROLL
    for (int i = 0; i < count; i++) reinterpret_cast<Unit*>(out)[i] = __ldg(in + i);
  }
};

template <int kChannels>
struct BlendedBytes {
  static constexpr int kStagedBytes = kChannels;
  static __device__ void write(const Source& source, const Task&, Position at, uint8_t* out) {
    source.blend_bytes<kChannels>(at, out);
  }
};

template <int kTaps, bool kIsVolume>
struct BlendedFloats {
  static constexpr int kStagedBytes = 0;
  static __device__ void write(const Source& source, const Task&, Position at, uint8_t* out) {
    source.blend_floats<kTaps, kIsVolume>(at, reinterpret_cast<float*>(out));
  }
};

__device__ int misalignment(const uint8_t* bytes) {
  return static_cast<int>(reinterpret_cast<uintptr_t>(bytes) % 4);
}

// Copies a row that is staged with the misalignment of `out`, with the threads that share it.
__device__ void store_row(const uint32_t* staged, int bytes, uint8_t* out) {
  constexpr int kSharers = kThreads / kStripRows;
  const int sharer = threadIdx.x % kSharers, begin = misalignment(out), end = begin + bytes;
  out -= begin;
  const int first_word = (begin + 3) / 4, end_word = end / 4;
  for (int i = first_word + sharer; i < end_word; i += kSharers) {
    reinterpret_cast<uint32_t*>(out)[i] = staged[i];
  }
  // Four threads take the bytes before the whole words, and four those after.
  const int byte = sharer < 4 ? sharer : 4 * end_word + sharer - 4;
  if (byte >= begin && byte < end && (sharer >= 4 || first_word > 0)) {
    out[byte] = reinterpret_cast<const uint8_t*>(staged)[byte];
  }
}

template <class Pixel>
__global__ void __launch_bounds__(kThreads, Pixel::kStagedBytes > 0 ? 4 : 3)
    warp_tiles(TaskGrid<Task> grid) {
  constexpr int kStagedBytes = Pixel::kStagedBytes;
  // Strips take turns, so that one barrier for each is enough.
  __shared__ uint32_t strips[2][kStripRows][kTileWidth * kStagedBytes / 4 + 8];

  const auto share = grid.mine();
  const Task& task = share.task;
  const Source source(task);
  const Extents size = task.out_size;
  const int pixel_bytes = kStagedBytes > 0 ? kStagedBytes : task.pixel_bytes;
  const uint32_t across = divide_up(size.x, kTileWidth), down = divide_up(size.y, kTileHeight);
  const uint32_t band = share.block / across;
  const int z = task.is_volume ? band / down : 0;
  const int left = (share.block - band * across) * kTileWidth;
  const int first_top = (band - z * down) * kTileHeight;
  const int width = std::min(size.x - left, int{kTileWidth});
  const int bottom = std::min(size.y, first_top + kTileHeight);
  const int64_t row_bytes = int64_t{size.x} * pixel_bytes;
  uint8_t* strip = task.out + int64_t{(z * size.y + first_top) * size.x + left} * pixel_bytes;
  const int column = threadIdx.x / 32 * 8 + threadIdx.x % 8, first_row = threadIdx.x / 8 % 4;

  HEADRACE_NO_UNROLL
  for (int top = first_top; top < bottom; top += kStripRows, strip += kStripRows * row_bytes) {
    auto& staged = strips[top / kStripRows % 2];
    if (column < width) {
      Position positions[kPixelsPerThread];
      visit_map(task.map, [&](const auto map) {
        HEADRACE_UNROLL
        for (int i = 0; i < kPixelsPerThread; i++) {
          const int y = std::min(top + first_row + i * kRowsPerTurn, bottom - 1);
          positions[i] = map(left + column, y, z);
        }
      });
      HEADRACE_UNROLL
      for (int i = 0; i < kPixelsPerThread; i++) {
        const int row = first_row + i * kRowsPerTurn;
        uint8_t* out = strip + row * row_bytes;
        if constexpr (kStagedBytes > 0) {
          out = reinterpret_cast<uint8_t*>(staged[row]) + misalignment(out) + column * kStagedBytes;
          Pixel::write(source, task, positions[i], out);
        } else if (top + row < bottom) {
          Pixel::write(source, task, positions[i], out + column * pixel_bytes);
        }
      }
    }
    if constexpr (kStagedBytes > 0) {
      __syncthreads();
      const int row = threadIdx.x / (kThreads / kStripRows);
      if (top + row < bottom) store_row(staged[row], width * kStagedBytes, strip + row * row_bytes);
    }
  }
}

using TileKernel = void (*)(TaskGrid<Task>);

TileKernel choose_kernel(const Task& task) {
  const int bytes = task.pixel_bytes;
  switch (task.method) {
    case Method::kMove: {
      if (bytes == 1) return warp_tiles<MovedBytes<1>>;
      if (bytes == 3) return warp_tiles<MovedBytes<3>>;
      const auto ends =
          reinterpret_cast<uintptr_t>(task.in) | reinterpret_cast<uintptr_t>(task.out);
      if ((ends | bytes) % 4 == 0) return warp_tiles<MovedUnits<uint32_t>>;
      return warp_tiles<MovedUnits<uint8_t>>;
    }
    case Method::kBlendBytes:
      if (bytes == 1) return warp_tiles<BlendedBytes<1>>;
      if (bytes == 3) return warp_tiles<BlendedBytes<3>>;
      return warp_tiles<BlendedBytes<4>>;
    case Method::kLinear:
      if (task.is_volume) return warp_tiles<BlendedFloats<2, true>>;
      return warp_tiles<BlendedFloats<2, false>>;
    case Method::kCubic: break;
  }
  return warp_tiles<BlendedFloats<4, false>>;
}

int64_t count_tiles(const Task& task) {
  const Extents size = task.out_size;
  return int64_t{size.z} * divide_up(size.y, kTileHeight) * divide_up(size.x, kTileWidth);
}

}  // namespace
}  // namespace warping

void warp_batch(GpuQueue& gpu, std::span<const WarpJob> jobs) {
  std::vector<Array<std::byte>> memory;
  std::map<DType, std::vector<CopyJob>> before;  // by the type that is sampled
  std::vector<CopyJob> after;
  std::map<warping::TileKernel, std::vector<warping::Task>> tasks;
  for (const WarpJob& job : jobs) {
    if (job.out.shape.volume() == 0) continue;
    warping::Stages stages = warping::make_stages(job, [&](size_t bytes) {
      return memory.emplace_back(gpu.scratch<std::byte>(bytes)).data();
    });
    stages.task.fill = gpu.upload<uint8_t>(stages.fill);
    tasks[warping::choose_kernel(stages.task)].push_back(stages.task);
    if (stages.before) before[stages.before->out.dtype].push_back(*stages.before);
    if (stages.after) after.push_back(*stages.after);
  }
  for (const auto& [dtype, copies] : before) copy_batch(gpu, copies);
  for (const auto& [kernel, alike] : tasks) {
    launch_tasks(gpu, kernel, alike, warping::kThreads, warping::count_tiles);
  }
  if (!after.empty()) copy_batch(gpu, after);
}

}  // namespace headrace::kernels
