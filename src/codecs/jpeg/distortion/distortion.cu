#include <vector>

#include "codecs/jpeg/distortion/steps.h"
#include "codecs/jpeg/gpu/kernels.h"
#include "kernels/common/task_grid.cuh"

namespace headrace::codecs {
namespace {

constexpr int kJpegBlockThreads = 128;

struct JpegCells : jpeg_distortion::Image {
  __host__ __device__ int64_t items() const { return cells(); }
  __device__ void operator()(int64_t cell) const { sample_cell(cell); }
};

__global__ void __launch_bounds__(kJpegBlockThreads)
    requantize_blocks(kernels::TaskGrid<JpegCells> grid) {
  const auto share = grid.mine();
  const int block = share.block * kJpegBlockThreads + threadIdx.x;
  if (block < share.task.blocks()) share.task.requantize_block(block);
}

}  // namespace

void distort_as_jpeg_batch(GpuQueue& gpu, std::span<const kernels::Job<JpegQuality>> jobs) {
  namespace decoder = jpeg_gpu;
  size_t bytes = 0;
  for (const auto& job : jobs)
    bytes += job.in.bytes() == 0 ? 0 : jpeg_distortion::Image(job.in).sample_bytes();
  if (bytes == 0) return;
  const auto samples = gpu.scratch<uint8_t>(bytes);
  const auto status = gpu.stage<int32_t>(2);  // the decoder's, in which nothing can fail here
  status.host[0] = 0;

  std::vector<JpegCells> images;
  std::vector<decoder::Job> decodings;
  std::vector<decoder::Tile> tiles;
  const jpeg_distortion::Quantizers* of_quality[101] = {};
  uint8_t* next_samples = samples.data();
  for (const auto& [in, out, params] : jobs) {
    if (in.bytes() == 0) continue;
    if (of_quality[params.quality] == nullptr) {
      const jpeg_distortion::Quantizers quantizers(params.quality);
      of_quality[params.quality] = gpu.upload(std::span(&quantizers, 1));
    }
    jpeg_distortion::Image image(in);
    image.quantizers = of_quality[params.quality];
    image.samples = next_samples;
    next_samples += image.sample_bytes();
    for (uint32_t row = 0; row < in.shape[0]; row += decoder::kRowsPerTile) {
      tiles.push_back({.job = static_cast<uint32_t>(images.size()), .first = row});
    }
    images.push_back({image});
    decodings.push_back(image.decoding_into(out.as<uint8_t>()));
    decodings.back().failed = status.device;
    decodings.back().verdict = status.device + 1;
  }

  kernels::launch_items<JpegCells>(gpu, images);
  kernels::launch_tasks(
      gpu, requantize_blocks, images, kJpegBlockThreads,
      [](const JpegCells& image) { return divide_up(image.blocks(), kJpegBlockThreads); });
  const decoder::Jobs gpu_jobs(gpu.upload<decoder::Job>(decodings), decodings.size());
  const decoder::Tiles gpu_tiles(gpu.upload<decoder::Tile>(tiles), tiles.size());
  gpu.launch([=](gpu::Stream stream) { decoder::write_pixels(gpu_jobs, gpu_tiles, stream); });
}

}  // namespace headrace::codecs
