// Speed of the strided copy alone: one image on one core, and a batch on the GPU if there is one.
// GB/s count each byte of the window once for reading and once for writing.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <ctime>
#include <memory>
#include <random>
#include <utility>
#include <vector>

#include "core/gpu_queue.h"
#include "kernels/copy/copy.h"

namespace headrace::kernels {
namespace {

using enum DType;
using Clock = std::chrono::steady_clock;

struct Case {
  const char* name;
  DType in = kUint8, out = kUint8;
  Layout from = "HWC", to = "HWC";
  int64_t channels = 3, added_channels = 0;
  int64_t crop = 0;  // the side of a centred square, or 0 for the whole image
  bool mirrors = false, scales = false;
};

const Case kCases[] = {
    {.name = "identity"},
    {.name = "crop", .crop = 224},
    {.name = "mirror, 1 channel", .channels = 1, .mirrors = true},
    {.name = "mirror, 3 channels", .mirrors = true},
    {.name = "mirror, 4 channels", .channels = 4, .mirrors = true},
    {.name = "mirror, float", .in = kFloat32, .out = kFloat32, .mirrors = true},
    {.name = "HWC to CHW", .to = "CHW"},
    {.name = "CHW to HWC", .from = "CHW"},
    {.name = "HWC to WHC", .to = "WHC"},
    {.name = "transpose bytes", .to = "WHC", .channels = 1},
    {.name = "transpose floats", .in = kFloat32, .out = kFloat32, .to = "WHC", .channels = 1},
    {"normalise to float CHW", kUint8, kFloat32, "HWC", "CHW", 3, 0, 224, true, true},
    {"normalise to half CHW", kUint8, kFloat16, "HWC", "CHW", 3, 0, 224, true, true},
    {"normalise to half HWC", kUint8, kFloat16, "HWC", "HWC", 3, 0, 224, true, true},
    {"normalise to half HWC, padded", kUint8, kFloat16, "HWC", "HWC", 3, 1, 224, true, true},
    {.name = "cast uint8 to float", .out = kFloat32},
    {.name = "cast float to uint8", .in = kFloat32},
    {.name = "cast int32 to int64", .in = kInt32, .out = kInt64},
};

CopyJob make_job(const Case& c, int64_t height, int64_t width) {
  const auto size = [&](char axis) {
    return axis == 'H' ? height : axis == 'W' ? width : c.channels;
  };
  CopyJob job{{.dtype = c.in}, {.dtype = c.out}};
  for (int i = 0; i < 3; i++) {
    const char letter = c.to[i];
    const int64_t extent = c.crop > 0 && letter != 'C' ? c.crop : size(letter);
    job.params.axes[i] = {c.from.find(letter), (size(letter) - extent) / 2, 1, 0, extent};
    if (c.mirrors && letter == 'W') job.params.axes[i].reverse(extent);
    job.in.shape.push_back(size(c.from[i]));
    job.out.shape.push_back(extent + (letter == 'C' ? c.added_channels : 0));
  }
  job.params.channel_axis = c.to.find('C');
  if (c.scales) {
    job.params.scale.assign(c.channels + c.added_channels, 0.017f);
    job.params.shift.assign(c.channels + c.added_channels, -2.1f);
  }
  return job;
}

double traffic(const CopyJob& job) {
  const int64_t read = source_region(job.params, 3).extent.volume();
  return static_cast<double>(read * size_of(job.in.dtype) + job.out.bytes());
}

// As floats, these bytes are ordinary numbers too.
std::vector<uint8_t> noise(size_t bytes) {
  std::minstd_rand random;
  std::vector<uint8_t> data(bytes);
  for (uint8_t& byte : data) byte = 60 + random() % 8;
  return data;
}

void time_cpu(const Case& c) {
  constexpr int kRepeats = 20;
  CopyJob job = make_job(c, 375, 500);
  std::vector<uint8_t> in = noise(job.in.bytes()), out(job.out.bytes());
  job.in.data = in.data();
  job.out.data = out.data();
  double best = 1e9;
  for (int round = 0; round < 10; round++) {
    const std::clock_t start = std::clock();
    for (int i = 0; i < kRepeats; i++) copy(job);
    best = std::min(best, static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / kRepeats);
  }
  fmt::print("{:30} cpu {:6.1f} us {:5.1f} GB/s", c.name, best * 1e6, traffic(job) / best / 1e9);
}

// The time includes the upload of the launch's description. Samples are packed, so unaligned.
void time_gpu(const Case& c, GpuQueue& gpu, uint8_t* in, uint8_t* out) {
  constexpr int kRepeats = 10;
  std::minstd_rand random;
  std::vector<CopyJob> jobs(256);
  double bytes = 0;
  for (CopyJob& job : jobs) {
    const auto height = static_cast<int64_t>(300 + random() % 150);
    job = make_job(c, height, static_cast<int64_t>(400 + random() % 200));
    job.in.data = std::exchange(in, in + job.in.bytes());
    job.out.data = std::exchange(out, out + job.out.bytes());
    bytes += traffic(job);
  }
  std::chrono::duration<double> host(1e9), device(1e9);
  for (int round = 0; round < 6; round++) {
    const auto start = Clock::now();
    for (int i = 0; i < kRepeats; i++) copy_batch(gpu, jobs);
    const auto queued = Clock::now();
    gpu.flush();
    gpu::synchronize(gpu.stream());
    device = std::min<decltype(device)>(device, (Clock::now() - queued) / kRepeats);
    host = std::min<decltype(host)>(host, (queued - start) / kRepeats);
    gpu.reset();
  }
  fmt::print(" | gpu {:6.0f} us {:5.0f} GB/s, host {:3.0f} ns a sample", device.count() * 1e6,
             bytes / device.count() / 1e9, host.count() * 1e9 / static_cast<double>(jobs.size()));
}

void run() {
  constexpr size_t kArena = size_t{2} << 30, kPiece = size_t{16} << 20;
  std::unique_ptr<GpuQueue> gpu;
  Array<uint8_t> in, out;
  if (gpu::device_count() > 0) {
    gpu = std::make_unique<GpuQueue>(0);
    in = gpu->scratch<uint8_t>(kArena);
    out = gpu->scratch<uint8_t>(kArena);
    const std::vector<uint8_t> piece = noise(kPiece);
    for (size_t at = 0; at < kArena; at += kPiece) {
      gpu::copy(&in[at], piece.data(), kPiece, gpu->stream());
    }
    gpu->finish();
    const auto start = Clock::now();
    for (int i = 0; i < 10; i++) gpu::copy(out.data(), in.data(), kArena, gpu->stream());
    gpu::synchronize(gpu->stream());
    const std::chrono::duration<double> time = (Clock::now() - start) / 10;
    fmt::print("cudaMemcpy on the GPU: {:.0f} GB/s\n", 2 * kArena / time.count() / 1e9);
  }
  for (const Case& c : kCases) {
    time_cpu(c);
    if (gpu) time_gpu(c, *gpu, in.data(), out.data());
    fmt::print("\n");
  }
}

}  // namespace
}  // namespace headrace::kernels

int main() { headrace::kernels::run(); }
