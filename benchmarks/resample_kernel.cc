// Times the resampling kernels: one CPU core for an image, and the GPU for a batch.
#include "kernels/resample/resample.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <vector>

#include "core/gpu_queue.h"
#include "core/random.h"

namespace headrace {
namespace {

using kernels::ResampleJob;

struct Workload {
  const char* name;
  Shape from;  // HWC
  int64_t height, width;
  DType out = DType::kFloat16;  // any but uint8 is also mirrored and normalised
  bool planar = true;
  int batch = 256;
  Interpolation filter = Interpolation::kLinear;
  DType in = DType::kUint8;
};

ResampleJob make_job(const Workload& work) {
  const int64_t channels = work.from[2];
  ResampleJob job;
  job.in = {nullptr, work.from, work.in};
  job.params.shape = {work.height, work.width, channels};
  job.params.dtype = work.in;
  for (const int axis : {0, 1}) {
    const double scale = static_cast<double>(work.from[axis]) / job.params.shape[axis];
    job.params.axes[axis] = {true, 0, scale, work.filter, true};
  }
  job.out = {nullptr, job.params.shape, work.out};
  job.finish = kernels::CopyParams::identity(job.params.shape);
  if (work.out != work.in) {
    job.finish.axes[1].start = work.width - 1;
    job.finish.axes[1].step = -1;
    job.finish.channel_axis = work.planar ? 0 : 2;
    job.finish.scale.assign(channels, 1 / 58.0f);
    job.finish.shift.assign(channels, -2.1f);
  }
  if (work.planar) {
    std::rotate(&job.finish.axes[0], &job.finish.axes[2], &job.finish.axes[3]);
    job.out.shape = {channels, work.height, work.width};
  }
  return job;
}

// Also valid as small floats.
std::vector<uint8_t> noise(size_t bytes) {
  std::vector<uint8_t> data(bytes);
  Random random(1, 1);
  for (uint8_t& byte : data) byte = static_cast<uint8_t>(random.below(64) + 32);
  return data;
}

template <class Work>
double microseconds(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
      .count();
}

// Of the values that `measure` returns.
template <class Measure>
double median(int runs, const Measure& measure) {
  std::vector<double> times(runs);
  std::generate(times.begin(), times.end(), measure);
  std::sort(times.begin(), times.end());
  return times[runs / 2];
}

double time_on_cpu(ResampleJob job) {
  std::vector<uint8_t> in = noise(job.in.bytes()), out(job.out.bytes());
  job.in.data = in.data();
  job.out.data = out.data();
  return median(41, [&] { return microseconds([&] { kernels::resample(job); }); });
}

struct GpuTimes {
  double host, device;
};

// The device's time includes the upload of the jobs, and is taken over several queued batches.
GpuTimes time_on_gpu(GpuQueue& queue, const ResampleJob& job, int batch) {
  constexpr int kRepeats = 20;
  const std::vector<uint8_t> image = noise(job.in.bytes());
  const auto in = queue.scratch<uint8_t>(image.size() * batch);
  const auto out = queue.scratch<uint8_t>(job.out.bytes() * batch);
  std::vector<ResampleJob> jobs(batch, job);
  for (int i = 0; i < batch; i++) {
    jobs[i].in.data = &in[i * image.size()];
    jobs[i].out.data = &out[i * job.out.bytes()];
    gpu::copy(jobs[i].in.data, image.data(), image.size(), queue.stream());
  }
  double host = 0;
  const double device = median(7, [&] {
    host = median(kRepeats, [&] { return microseconds([&] { resample_batch(queue, jobs); }); });
    const double time = microseconds([&] { queue.finish(); });
    queue.reset();
    return time / kRepeats;
  });
  return {host / batch, device};
}

void run() {
  constexpr DType kByte = DType::kUint8, kHalf = DType::kFloat16, kFloat = DType::kFloat32;
  const Shape crop{270, 330, 3};
  const Workload workloads[] = {
      {"crop to float32 CHW", crop, 224, 224, kFloat},
      {"crop to float16 CHW", crop, 224, 224},
      {"crop to float16 HWC", crop, 224, 224, kHalf, false},
      {"crop to uint8 HWC", crop, 224, 224, kByte, false},
      {"crop, cubic", crop, 224, 224, kHalf, true, 256, Interpolation::kCubic},
      {"crop, Lanczos", crop, 224, 224, kHalf, true, 256, Interpolation::kLanczos3},
      {"grey crop", {270, 330, 1}, 224, 224},
      {"RGBA crop", {270, 330, 4}, 224, 224},
      {"upscaling", {90, 110, 3}, 224, 224},
      {"12 megapixels", {3000, 4000, 3}, 224, 224, kHalf, true, 16},
      {"full HD to 720p", {1080, 1920, 3}, 720, 1280, kByte, false, 16},
      {"float32 crop", crop, 224, 224, kFloat, false, 256, Interpolation::kLinear, kFloat},
  };
  const auto queue = gpu::device_count() > 0 ? std::make_unique<GpuQueue>(0) : nullptr;
  fmt::print("{:<22}{:>16}{:>7}{:>14}{:>17}\n", "", "CPU us/image", "batch", "GPU us/batch",
             "host us/image");
  for (const Workload& work : workloads) {
    const ResampleJob job = make_job(work);
    fmt::print("{:<22}{:>16.1f}", work.name, time_on_cpu(job));
    if (queue) {
      const GpuTimes times = time_on_gpu(*queue, job, work.batch);
      fmt::print("{:>7}{:>14.1f}{:>17.2f}", work.batch, times.device, times.host);
    }
    fmt::print("\n");
  }
}

}  // namespace
}  // namespace headrace

int main() { headrace::run(); }
