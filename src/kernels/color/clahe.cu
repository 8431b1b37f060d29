#include <vector>

#include "kernels/color/clahe.h"
#include "kernels/color/lab.h"
#include "kernels/common/border.h"
#include "kernels/common/task_grid.cuh"

namespace headrace::kernels {
namespace {

// `tables` are those of one channel, row by row.
__device__ uint8_t blended_level(const uint8_t* tables, int tiles_x, const TilePair& rows,
                                 const TilePair& columns, int level) {
  const auto in_row = [&](int row) {
    const uint8_t* entries = tables + row * tiles_x * kByteLevels + level;
    return columns.blend(entries[columns.first * kByteLevels],
                         entries[columns.second * kByteLevels]);
  };
  return nearest_level(rows.blend(in_row(rows.first), in_row(rows.second)));
}

// An item is a pixel.
struct ClaheTask {
  const uint8_t* in;
  uint8_t* out;
  uint8_t* tables;                // of each plane, and within it of each tile
  const LabConverter* converter;  // for `params.in_lab`
  int height, width, channels;
  ClaheParams params;

  __host__ __device__ int tiles() const { return params.tiles_x * params.tiles_y; }
  __host__ __device__ int planes() const { return params.in_lab ? 1 : channels; }
  __host__ __device__ int64_t items() const { return height * width; }

  __device__ void operator()(int64_t item) const {
    const int pixel = static_cast<int>(item), at = pixel * channels;
    const TilePair rows = TilePair::at(pixel / width, params.tile_height, params.tiles_y);
    const TilePair columns = TilePair::at(pixel % width, params.tile_width, params.tiles_x);
    if (params.in_lab) {
      uint8_t lab[3];
      converter->from_rgb<1>(in + at, lab);
      lab[0] = blended_level(tables, params.tiles_x, rows, columns, lab[0]);
      converter->to_rgb<1>(lab, out + at);
      return;
    }
    for (int c = 0; c < channels; c++) {
      out[at + c] = blended_level(tables + c * tiles() * kByteLevels, params.tiles_x, rows, columns,
                                  in[at + c]);
    }
  }
};

// A block for each tile of each plane. A thread counts some pixels, and then has a bin and a level.
__global__ void __launch_bounds__(kByteLevels) make_tile_tables(TaskGrid<ClaheTask> grid) {
  __shared__ uint32_t counts[kByteLevels];
  __shared__ uint32_t excess;
  const auto share = grid.mine();
  const ClaheTask task = share.task;
  const ClaheParams& params = task.params;
  const int thread = threadIdx.x, block = share.block, bin_width = kByteLevels / params.bins;
  counts[thread] = 0;
  if (thread == 0) excess = 0;
  __syncthreads();

  const int plane = block / task.tiles(), tile = block % task.tiles();
  const int top = tile / params.tiles_x * params.tile_height;
  const int left = tile % params.tiles_x * params.tile_width;
  for (int i = thread; i < params.tile_width * params.tile_height; i += kByteLevels) {
    const int y = inside(top + i / params.tile_width, task.height, Border::kMirror);
    const int x = inside(left + i % params.tile_width, task.width, Border::kMirror);
    const uint8_t* pixel = task.in + (y * task.width + x) * task.channels;
    uint8_t lab[3] = {};
    if (params.in_lab) task.converter->from_rgb<1>(pixel, lab);
    const int level = params.in_lab ? lab[0] : pixel[plane];
    atomicAdd(counts + level / bin_width, 1u);
  }
  __syncthreads();

  const int count = counts[thread];
  if (count > params.most_in_bin)
    atomicAdd(&excess, static_cast<uint32_t>(count - params.most_in_bin));
  __syncthreads();
  if (thread < params.bins) counts[thread] = limited_count(params, thread, count, excess);
  __syncthreads();

  const int bin = thread / bin_width;
  int before = 0;
  for (int i = 0; i < bin; i++) before += counts[i];
  task.tables[block * kByteLevels + thread] = tile_level(params, thread, before, counts[bin]);
}

}  // namespace

void clahe_batch(GpuQueue& gpu, std::span<const Job<ClaheParams>> jobs) {
  std::vector<ClaheTask> tasks;
  const LabConverter* converter = nullptr;
  size_t entries = 0;
  for (const auto& [in, out, params] : jobs) {
    if (in.bytes() == 0) continue;
    if (params.in_lab && converter == nullptr) {
      converter = gpu.upload<LabConverter>({&LabConverter::get(), 1});
    }
    tasks.push_back({in.as<const uint8_t>(), out.as<uint8_t>(), nullptr, converter,
                     static_cast<int>(in.shape[0]), static_cast<int>(in.shape[1]),
                     static_cast<int>(in.shape[2]), params});
    entries += tasks.back().planes() * tasks.back().tiles() * kByteLevels;
  }
  if (tasks.empty()) return;

  const auto tables = gpu.scratch<uint8_t>(entries);
  uint8_t* next = tables.data();
  for (ClaheTask& task : tasks) {
    task.tables = next;
    next += task.planes() * task.tiles() * kByteLevels;
  }
  launch_tasks(gpu, make_tile_tables, tasks, kByteLevels,
               [](const ClaheTask& task) { return task.planes() * task.tiles(); });
  launch_items<ClaheTask>(gpu, tasks);
}

}  // namespace headrace::kernels
