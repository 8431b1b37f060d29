// Noise on the GPU. A thread takes the four elements of one Philox block.
#include <type_traits>
#include <vector>

#include "core/convert.h"
#include "kernels/common/task_grid.cuh"
#include "kernels/copy/copy.h"
#include "kernels/random/draws.h"

namespace headrace::kernels::noise {
namespace {

// The elements of a job, as float or double, a block at a time.
template <class T>
struct Elements {
  using Real = std::conditional_t<sizeof(T) <= 2 || std::is_same_v<T, float>, float, double>;
  struct alignas(sizeof(T) < 8 ? kBlockWords * sizeof(T) : 16) Packed : Block<T> {};

  const T* in;
  T* out;
  int64_t count;

  __host__ __device__ int64_t items() const { return divide_up(count, kBlockWords); }

  __device__ bool is_packed(const T* data, int64_t first) const {
    return first + kBlockWords <= count && reinterpret_cast<uintptr_t>(data) % alignof(Packed) == 0;
  }

  __device__ Block<Real> read(int64_t block) const {
    const int64_t first = block * kBlockWords;
    Packed packed{};
    if (is_packed(in, first)) {
      packed = *reinterpret_cast<const Packed*>(in + first);
    } else {
      HEADRACE_UNROLL
      for (int i = 0; i < kBlockWords; i++) {
        if (first + i < count) packed.at[i] = in[first + i];
      }
    }
    Block<Real> values;
    HEADRACE_UNROLL
    for (int i = 0; i < kBlockWords; i++) values.at[i] = convert<Real>(packed.at[i]);
    return values;
  }

  __device__ void write(int64_t block, const Block<Real>& values) const {
    const int64_t first = block * kBlockWords;
    Packed packed;
    HEADRACE_UNROLL
    for (int i = 0; i < kBlockWords; i++) packed.at[i] = convert<T>(values.at[i]);
    if (is_packed(out, first)) {
      *reinterpret_cast<Packed*>(out + first) = packed;
    } else {
      HEADRACE_UNROLL
      for (int i = 0; i < kBlockWords; i++) {
        if (first + i < count) out[first + i] = packed.at[i];
      }
    }
  }
};

template <class T>
struct NormalTask : Elements<T> {
  NormalParams params;

  __device__ void operator()(int64_t block) const {
    using Real = typename Elements<T>::Real;
    Block<Real> values = params.adds_input ? this->read(block) : Block<Real>{};
    const Block<uint32_t> words = words_of(params.stream, block);
    Block<float> normals;
    normal_pair(words.at[0], words.at[1], normals.at[0], normals.at[1]);
    normal_pair(words.at[2], words.at[3], normals.at[2], normals.at[3]);
    HEADRACE_UNROLL
    for (int i = 0; i < kBlockWords; i++) {
      values.at[i] += params.mean + Real{params.stddev} * normals.at[i];
    }
    this->write(block, values);
  }
};

template <class T>
struct ShotTask : Elements<T> {
  ShotParams params;

  __device__ void operator()(int64_t block) const {
    using Real = typename Elements<T>::Real;
    Block<Real> values = this->read(block);
    Block<uint32_t> words = words_of(params.stream, block);
    // Rotating the arrays keeps them in registers, with one copy of the loop's long body.
    HEADRACE_NO_UNROLL
    for (int i = 0; i < kBlockWords; i++) {
      const Real rate = values.at[0] / params.factor;
      const Real result =
          static_cast<float>(rate) > kMaxSummedRate
              ? large_poisson(rate, params.stream, block * kBlockWords + i) * params.factor
              : Real{small_poisson(static_cast<float>(rate), words.at[0])} * params.factor;
      values = {{values.at[1], values.at[2], values.at[3], result}};
      words = {{words.at[1], words.at[2], words.at[3], 0}};
    }
    this->write(block, values);
  }
};

template <class T>
struct SaltAndPepperTask {
  T* data;
  int64_t pixels;
  SaltAndPepperParams params;

  __host__ __device__ int64_t items() const { return divide_up(pixels, kBlockWords); }

  __device__ void operator()(int64_t block) const {
    const Block<uint32_t> words = words_of(params.stream, block);
    HEADRACE_UNROLL
    for (int i = 0; i < kBlockWords; i++) {
      const int64_t pixel = block * kBlockWords + i;
      if (words.at[i] < params.noise_below && pixel < pixels) {
        season(data, params, pixel, words.at[i]);
      }
    }
  }
};

template <template <class> class Task, class T, class Params>
void launch_as(GpuQueue& gpu, std::span<const Job<Params>> jobs) {
  std::vector<Task<T>> tasks;
  tasks.reserve(jobs.size());
  for (const auto& [in, out, params] : jobs) {
    tasks.push_back({{in.template as<T>(), out.template as<T>(), out.shape.volume()}, params});
  }
  launch_items<Task<T>>(gpu, tasks);
}

// Only the common types have kernels. The others are converted to float or double, and back.
template <template <class> class Task, class Params>
void launch_noise(GpuQueue& gpu, std::span<const Job<Params>> jobs, bool reads_input) {
  if (jobs.empty()) return;
  const DType dtype = jobs[0].out.dtype;
  if (dtype == DType::kUint8) return launch_as<Task, uint8_t>(gpu, jobs);
  if (dtype == DType::kFloat32) return launch_as<Task, float>(gpu, jobs);
  if (dtype == DType::kFloat64) return launch_as<Task, double>(gpu, jobs);

  const DType real = fits_float(dtype) ? DType::kFloat32 : DType::kFloat64;
  size_t bytes = 0;
  for (const auto& job : jobs) bytes += job.out.shape.volume() * size_of(real);
  if (bytes == 0) return;
  const auto scratch = gpu.scratch<std::byte>(bytes);
  std::vector<Job<Params>> in_place;
  std::vector<CopyJob> before, after;
  std::byte* next = scratch.data();
  for (const auto& [in, out, params] : jobs) {
    const View values{next, out.shape, real};
    next += values.bytes();
    before.push_back({in, values, CopyParams::identity(out.shape)});
    in_place.push_back({values, values, params});
    after.push_back({values, out, CopyParams::identity(out.shape)});
  }
  if (reads_input) copy_batch(gpu, before);
  launch_noise<Task, Params>(gpu, in_place, reads_input);
  copy_batch(gpu, after);
}

}  // namespace

void normal_batch(GpuQueue& gpu, std::span<const Job<NormalParams>> jobs) {
  launch_noise<NormalTask>(gpu, jobs, jobs[0].params.adds_input);
}

void shot_batch(GpuQueue& gpu, std::span<const Job<ShotParams>> jobs) {
  std::vector<Job<ShotParams>> noisy;
  std::vector<CopyJob> unchanged;
  for (const auto& job : jobs) {
    if (job.params.factor != 0) {
      noisy.push_back(job);
    } else {
      unchanged.push_back({job.in, job.out, CopyParams::identity(job.in.shape)});
    }
  }
  if (!unchanged.empty()) copy_batch(gpu, unchanged);
  launch_noise<ShotTask, ShotParams>(gpu, noisy, true);
}

void salt_and_pepper_batch(GpuQueue& gpu, std::span<const Job<SaltAndPepperParams>> jobs) {
  std::vector<CopyJob> copies;
  for (const auto& job : jobs)
    copies.push_back({job.in, job.out, CopyParams::identity(job.in.shape)});
  copy_batch(gpu, copies);
  visit_size(jobs[0].out.dtype, [&]<class T>(T) {
    std::vector<SaltAndPepperTask<T>> tasks;
    for (const auto& job : jobs) {
      tasks.push_back({static_cast<T*>(job.out.data), job.out.shape.volume() / job.params.channels,
                       job.params});
    }
    launch_items<SaltAndPepperTask<T>>(gpu, tasks);
  });
}

}  // namespace headrace::kernels::noise
