#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <vector>

#include "kernels/color/matrix.h"
#include "kernels/color/shared_tile.cuh"
#include "kernels/common/elements.cuh"
#include "kernels/common/task_grid.cuh"

namespace headrace::kernels {
namespace {

struct MatrixTask {
  const uint8_t* in;
  uint8_t* out;
  int64_t points;
  int tile_points, in_size, out_size;  // the sizes are a point's, in bytes
  DType in_type, out_type;
  PointMatrix matrix;
};

struct ByteElements {
  __device__ static float read(DType /*dtype*/, const uint8_t* from, int i) { return from[i]; }

  __device__ static void write(DType /*dtype*/, uint8_t* to, int i, float value) {
    const float level = std::fmin(std::fmax(value, 0.25f), 255.0f);  // fmax drops a NaN
    const auto nudged = std::bit_cast<float>(std::bit_cast<uint32_t>(level) | 1);
    to[i] = std::bit_cast<uint32_t>(nudged + kByteRounder);
  }
};

struct AnyElements {
  __device__ static float read(DType dtype, const uint8_t* from, int i) {
    return read_element<float>(from, dtype, i);
  }

  __device__ static void write(DType dtype, uint8_t* to, int i, float value) {
    write_element(to, dtype, i, value);
  }
};

// Sizes of 0 stand for any.
template <class Elements, int kInputs, int kOutputs>
__device__ __forceinline__ void multiply_tile(const TaskGrid<MatrixTask>::Share& share,
                                              SharedTile& source, SharedTile& target) {
  // With constant sizes, the copy is in registers.
  std::conditional_t<kInputs == 0, const MatrixTask&, const MatrixTask> task = share.task;
  const PointMatrix& matrix = task.matrix;
  const int inputs = kInputs == 0 ? matrix.inputs : kInputs;
  const int outputs = kOutputs == 0 ? matrix.outputs : kOutputs;
  const int64_t first = int64_t{share.block} * task.tile_points;
  const int points = std::min<int64_t>(task.points - first, task.tile_points);

  uint8_t* global_out = task.out + first * task.out_size;
  uint8_t* out = target.place_of(global_out);
  const uint8_t* in = source.load(task.in + first * task.in_size, points * task.in_size);
  for (int i = threadIdx.x; i < points; i += kTileThreads) {
    constexpr int kMostInputs = kInputs == 0 ? PointMatrix::kMostDimensions : kInputs;
    float x[kMostInputs] = {};
#pragma unroll
    for (int c = 0; c < kMostInputs; c++) {
      if (c < inputs) x[c] = Elements::read(task.in_type, in, i * inputs + c);
    }
#pragma unroll(kOutputs == 0 ? 1 : kOutputs)
    for (int row = 0; row < outputs; row++) {
      float sum = matrix.offsets[row];
#pragma unroll
      for (int c = 0; c < kMostInputs; c++) {
        if (c < inputs) sum = std::fma(x[c], matrix.weights[row][c], sum);
      }
      Elements::write(task.out_type, out, i * outputs + row, sum);
    }
  }
  target.store(global_out, points * task.out_size);
}

template <class Elements, int kInputs, int kOutputs>
__global__ void __launch_bounds__(kTileThreads) multiply_tiles(TaskGrid<MatrixTask> grid) {
  __shared__ SharedTile source, target;
  multiply_tile<Elements, kInputs, kOutputs>(grid.mine(), source, target);
}

// The colour adjustments have matrices of 1x1 or 3x3, and sibling branches mix them.
__global__ void __launch_bounds__(kTileThreads) adjust_byte_tiles(TaskGrid<MatrixTask> grid) {
  __shared__ SharedTile source, target;
  const auto share = grid.mine();
  if (share.task.matrix.inputs == 1) {
    multiply_tile<ByteElements, 1, 1>(share, source, target);
  } else {
    multiply_tile<ByteElements, 3, 3>(share, source, target);
  }
}

using MatrixKernel = void (*)(TaskGrid<MatrixTask>);

MatrixKernel choose_matrix_kernel(const MatrixTask& task) {
  const auto maps = [&](int inputs, int outputs) {
    return task.matrix.inputs == inputs && task.matrix.outputs == outputs;
  };
  if (task.in_type == DType::kUint8 && task.out_type == DType::kUint8) {
    if (maps(1, 1) || maps(3, 3)) return adjust_byte_tiles;
    if (maps(3, 1)) return multiply_tiles<ByteElements, 3, 1>;
    if (maps(1, 3)) return multiply_tiles<ByteElements, 1, 3>;
  }
  if (maps(1, 1)) return multiply_tiles<AnyElements, 1, 1>;
  if (maps(3, 3)) return multiply_tiles<AnyElements, 3, 3>;
  return multiply_tiles<AnyElements, 0, 0>;
}

}  // namespace

void apply_matrix_batch(GpuQueue& gpu, std::span<const Job<PointMatrix>> jobs) {
  std::map<MatrixKernel, std::vector<MatrixTask>> tasks;
  for (const auto& [in, out, matrix] : jobs) {
    const int64_t points = in.shape.volume() / matrix.inputs;
    if (points == 0) continue;
    const int in_size = matrix.inputs * size_of(in.dtype);
    const int out_size = matrix.outputs * size_of(out.dtype);
    const MatrixTask task{in.as<const uint8_t>(),
                          out.as<uint8_t>(),
                          points,
                          kTileBytes / std::max(in_size, out_size),
                          in_size,
                          out_size,
                          in.dtype,
                          out.dtype,
                          matrix};
    std::vector<MatrixTask>& alike = tasks[choose_matrix_kernel(task)];
    alike.reserve(jobs.size());
    alike.push_back(task);
  }
  for (const auto& [kernel, alike] : tasks) {
    launch_tasks(gpu, kernel, alike, kTileThreads,
                 [](const MatrixTask& task) { return divide_up(task.points, task.tile_points); });
  }
}

}  // namespace headrace::kernels
