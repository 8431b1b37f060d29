// Times nvJPEG's batched decoding of a folder's *.JPEG files, whole and to RGB, in each mode.
//
//   cmake --build build --target bench_nvjpeg_peer
//   build/bench_nvjpeg_peer FOLDER [SECONDS] [THREADS]
//
// The files are in pinned memory and all buffers exist before the clock starts. Each thread has a
// state, a stream and a batch of its own, so one's host work overlaps another's GPU work.
#include <cuda_runtime_api.h>
#include <nvjpeg.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <barrier>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <memory>
#include <numeric>
#include <span>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace {

using Bytes = std::vector<unsigned char>;
using Clock = std::chrono::steady_clock;

constexpr nvjpegOutputFormat_t kFormat = NVJPEG_OUTPUT_RGBI;

// Ends the process that runs the trials; its parent goes on with the next one.
[[noreturn]] void fail(const std::string& reason) {
  std::printf("failed: %s\n", reason.c_str());
  _exit(1);
}
void check(cudaError_t status, const char* call) {
  if (status != cudaSuccess) fail(std::string(call) + ": " + cudaGetErrorString(status));
}
void check(nvjpegStatus_t status, const char* call) {
  if (status != NVJPEG_STATUS_SUCCESS) fail(call + (" gave status " + std::to_string(status)));
}
#define CHECK(function, ...) check(function(__VA_ARGS__), #function)

template <class T, class Status>
using Owned = std::unique_ptr<T, Status (*)(T*)>;

auto make_handle(nvjpegBackend_t backend) {
  nvjpegHandle_t handle = nullptr;
  CHECK(nvjpegCreateEx, backend, nullptr, nullptr, NVJPEG_FLAGS_DEFAULT, &handle);
  return Owned<nvjpegHandle, nvjpegStatus_t>(handle, nvjpegDestroy);
}

struct Lane {
  explicit Lane(nvjpegHandle_t handle) : handle(handle) {
    CHECK(nvjpegJpegStateCreate, handle, &state);
    CHECK(cudaStreamCreateWithFlags, &stream, cudaStreamNonBlocking);
  }
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;
  ~Lane() {
    nvjpegJpegStateDestroy(state);
    cudaStreamDestroy(stream);
  }

  nvjpegHandle_t handle;
  nvjpegJpegState_t state = nullptr;
  cudaStream_t stream = nullptr;
};

struct Image {
  std::span<const unsigned char> file;
  size_t width, height;

  size_t pitch() const { return (3 * width + 31) / 32 * 32; }
  size_t output_bytes() const { return (pitch() * height + 255) / 256 * 256; }
};

// The pinned memory lasts as long as the process.
std::vector<Image> pin_images(nvjpegHandle_t handle, const std::vector<Bytes>& files) {
  size_t total = 0;
  for (const Bytes& file : files) total += file.size();
  void* block = nullptr;
  CHECK(cudaMallocHost, &block, total);
  auto* next = static_cast<unsigned char*>(block);
  std::vector<Image> images;
  for (const Bytes& file : files) {
    std::ranges::copy(file, next);
    int components = 0;
    nvjpegChromaSubsampling_t sampling{};
    std::array<int, NVJPEG_MAX_COMPONENT> widths{}, heights{};
    CHECK(nvjpegGetImageInfo, handle, next, file.size(), &components, &sampling, widths.data(),
          heights.data());
    images.push_back(
        {{next, file.size()}, static_cast<size_t>(widths[0]), static_cast<size_t>(heights[0])});
    next += file.size();
  }
  return images;
}

// GPU-hybrid accepts progressive files, but decodes only baseline ones on the GPU.
bool suits(nvjpegBackend_t backend, nvjpegHandle_t handle, const Image& image) {
  if (backend == NVJPEG_BACKEND_HYBRID) return true;
  nvjpegJpegStream_t parsed = nullptr;
  CHECK(nvjpegJpegStreamCreate, handle, &parsed);
  const Owned<nvjpegJpegStream, nvjpegStatus_t> owner(parsed, nvjpegJpegStreamDestroy);
  const auto file = image.file;
  if (backend == NVJPEG_BACKEND_HARDWARE) {
    int refused = 1;  // zero means supported
    if (nvjpegJpegStreamParseHeader(handle, file.data(), file.size(), parsed) ==
        NVJPEG_STATUS_SUCCESS) {
      nvjpegDecodeBatchedSupported(handle, parsed, &refused);
    }
    return refused == 0;
  }
  nvjpegJpegEncoding_t encoding = NVJPEG_ENCODING_UNKNOWN;
  CHECK(nvjpegJpegStreamParse, handle, file.data(), file.size(), 0, 0, parsed);
  CHECK(nvjpegJpegStreamGetJpegEncoding, parsed, &encoding);
  return encoding == NVJPEG_ENCODING_BASELINE_DCT;
}

// What one thread decodes, again and again.
struct Share {
  std::vector<Image> batched, fallen_back;
};

// Images as the arrays that nvJPEG takes, with GPU memory for their pixels.
struct Arguments {
  explicit Arguments(const std::vector<Image>& images) {
    size_t total = 0;
    for (const Image& image : images) total += image.output_bytes();
    void* block = nullptr;
    if (total > 0) CHECK(cudaMalloc, &block, total);
    memory.reset(block);
    auto* next = static_cast<unsigned char*>(block);
    for (const Image& image : images) {
      files.push_back(image.file.data());
      lengths.push_back(image.file.size());
      outputs.push_back({{next}, {image.pitch()}});
      next += image.output_bytes();
    }
  }

  Owned<void, cudaError_t> memory{nullptr, cudaFree};
  std::vector<const unsigned char*> files;
  std::vector<size_t> lengths;
  std::vector<nvjpegImage_t> outputs;
};

class Decoder {
 public:
  Decoder(nvjpegHandle_t handle, nvjpegHandle_t fallback, const Share& share)
      : main_(handle), side_(fallback), batch_(share.batched), rest_(share.fallen_back) {
    CHECK(nvjpegDecodeBatchedInitialize, handle, main_.state, static_cast<int>(batch_.files.size()),
          1, kFormat);
  }

  // A state's buffers are in use until its stream is done, hence the waits.
  size_t decode() {
    CHECK(nvjpegDecodeBatched, main_.handle, main_.state, batch_.files.data(),
          batch_.lengths.data(), batch_.outputs.data(), main_.stream);
    for (size_t i = 0; i < rest_.files.size(); ++i) {
      CHECK(nvjpegDecode, side_.handle, side_.state, rest_.files[i], rest_.lengths[i], kFormat,
            &rest_.outputs[i], side_.stream);
      CHECK(cudaStreamSynchronize, side_.stream);
    }
    CHECK(cudaStreamSynchronize, main_.stream);
    return batch_.files.size() + rest_.files.size();
  }

 private:
  Lane main_, side_;
  Arguments batch_, rest_;
};

struct Trial {
  const char* mode;
  nvjpegBackend_t backend;
  int threads;
  int batch_size;  // for each thread
};

// GPU-hybrid leaves batches of up to 50 to the CPU, so even large images go 64 at a time. They
// then take some 5 GB of the GPU for each thread.
std::vector<Trial> plan_trials(int threads, bool are_large) {
  const auto trial = [&](const char* mode, nvjpegBackend_t backend, int wanted, int batch_size) {
    return Trial{mode, backend, std::min(wanted, threads), batch_size};
  };
  if (are_large) {
    return {trial("hardware", NVJPEG_BACKEND_HARDWARE, 1, 32),
            trial("hardware", NVJPEG_BACKEND_HARDWARE, 4, 7),
            trial("GPU-hybrid", NVJPEG_BACKEND_GPU_HYBRID, 4, 64),
            trial("hybrid", NVJPEG_BACKEND_HYBRID, threads, 1)};
  }
  return {trial("hardware", NVJPEG_BACKEND_HARDWARE, 1, 256),
          trial("hardware", NVJPEG_BACKEND_HARDWARE, 4, 128),
          trial("GPU-hybrid", NVJPEG_BACKEND_GPU_HYBRID, 4, 256),
          trial("GPU-hybrid", NVJPEG_BACKEND_GPU_HYBRID, threads, 128),
          trial("hybrid", NVJPEG_BACKEND_HYBRID, threads, 16)};
}

// Deals the images out in a cycle, until each thread has a full batch.
std::vector<Share> deal(const Trial& trial, nvjpegHandle_t handle,
                        const std::vector<Image>& images) {
  std::vector<bool> suited(images.size());
  for (size_t i = 0; i < images.size(); ++i) {
    suited[i] = suits(trial.backend, handle, images[i]);
  }
  if (std::ranges::count(suited, true) == 0) fail("this mode takes none of the images");

  size_t batch_size = trial.batch_size;
  unsigned engines = 0, cores = 0;
  if (trial.backend == NVJPEG_BACKEND_HARDWARE &&
      nvjpegGetHardwareDecoderInfo(handle, &engines, &cores) == NVJPEG_STATUS_SUCCESS) {
    const size_t width = std::max(1U, engines * cores);  // a multiple leaves no engine idle
    batch_size = (batch_size + width - 1) / width * width;
  }
  std::vector<Share> shares(trial.threads);
  size_t next = 0;
  for (Share& share : shares) {
    for (; share.batched.size() < batch_size; next = (next + 1) % images.size()) {
      (suited[next] ? share.batched : share.fallen_back).push_back(images[next]);
    }
  }
  return shares;
}

double images_per_second(const Trial& trial, nvjpegHandle_t fallback,
                         const std::vector<Image>& images, double seconds) {
  const auto handle = make_handle(trial.backend);
  const std::vector<Share> shares = deal(trial, handle.get(), images);
  std::vector<size_t> counts(shares.size());
  std::vector<Clock::time_point> times;  // when all are warm, and when all are done
  times.reserve(2);
  std::barrier together(trial.threads, [&]() noexcept { times.push_back(Clock::now()); });
  const auto seconds_to = [&](Clock::time_point time) {
    return std::chrono::duration<double>(time - times.front()).count();
  };
  const auto work = [&](size_t thread) {
    CHECK(cudaSetDevice, 0);
    Decoder decoder(handle.get(), fallback, shares[thread]);
    for (int warm_up = 0; warm_up < 2; ++warm_up) decoder.decode();
    together.arrive_and_wait();
    do {
      counts[thread] += decoder.decode();
    } while (seconds_to(Clock::now()) < seconds);
    together.arrive_and_wait();  // freeing memory would stall the others
  };
  std::vector<std::thread> threads;
  threads.reserve(shares.size());
  for (size_t thread = 0; thread < shares.size(); ++thread) threads.emplace_back(work, thread);
  for (std::thread& thread : threads) thread.join();
  return static_cast<double>(std::reduce(counts.begin(), counts.end())) / seconds_to(times.back());
}

std::string describe(const Trial& trial) {
  return trial.mode + (", " + std::to_string(trial.threads)) +
         (trial.threads == 1 ? " thread" : " threads");
}

// Shared with the child process.
struct Progress {
  size_t trial = 0, best = 0;
  double best_rate = 0;
};

[[noreturn]] void run_remaining(const std::vector<Trial>& trials, const std::vector<Bytes>& files,
                                double seconds, Progress& progress) {
  Owned<nvjpegHandle, nvjpegStatus_t> fallback(nullptr, nvjpegDestroy);
  std::vector<Image> images;
  for (; progress.trial < trials.size(); ++progress.trial) {
    const Trial& trial = trials[progress.trial];
    std::printf("%s: ", describe(trial).c_str());
    if (!fallback) {
      alarm(30);  // here and below, ends a trial that hangs
      CHECK(cudaSetDevice, 0);
      fallback = make_handle(NVJPEG_BACKEND_DEFAULT);
      images = pin_images(fallback.get(), files);
    }
    alarm(5 + static_cast<unsigned>(5 * seconds));
    const double rate = images_per_second(trial, fallback.get(), images, seconds);
    std::printf("%.0f images/s\n", rate);
    if (rate > progress.best_rate) progress = {progress.trial, progress.trial, rate};
  }
  _exit(0);
}

// Trials run in a child process, which is replaced when one fails: a CUDA error can spoil the
// context for good.
Progress run_all(const std::vector<Trial>& trials, const std::vector<Bytes>& files,
                 double seconds) {
  void* page =
      mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) throw std::runtime_error("mmap failed");
  Progress& progress = *new (page) Progress;
  for (; progress.trial < trials.size(); ++progress.trial) {
    const pid_t child = fork();
    if (child == 0) run_remaining(trials, files, seconds, progress);
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0) throw std::runtime_error("fork failed");
    if (WIFSIGNALED(status)) {
      const int cause = WTERMSIG(status);
      std::printf("failed: %s\n", cause == SIGALRM ? "out of time" : strsignal(cause));
    }
  }
  return progress;
}

std::vector<Bytes> read_jpegs(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> paths;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() == ".JPEG") paths.push_back(entry.path());
  }
  std::ranges::sort(paths);
  std::vector<Bytes> files;
  for (const auto& path : paths) {
    Bytes file(std::filesystem::file_size(path));
    std::ifstream stream(path, std::ios::binary);
    if (!stream.read(reinterpret_cast<char*>(file.data()), std::ssize(file))) {
      throw std::runtime_error("cannot read " + path.string());
    }
    if (file.size() > 2 && file[0] == 0xff && file[1] == 0xd8) files.push_back(std::move(file));
  }
  if (files.empty()) throw std::runtime_error(folder.string() + " holds no JPEG named *.JPEG");
  std::printf("%zu JPEG files; %zu of other formats, such as PNG, are left out\n", files.size(),
              paths.size() - files.size());
  return files;
}

}  // namespace

int main(int argc, char** argv) {
  std::setvbuf(stdout, nullptr, _IONBF, 0);  // a child must neither lose nor repeat output
  try {
    if (argc < 2) throw std::runtime_error("usage: bench_nvjpeg_peer FOLDER [SECONDS] [THREADS]");
    const double seconds = argc > 2 ? std::stod(argv[2]) : 2;
    const int threads =
        argc > 3 ? std::stoi(argv[3]) : static_cast<int>(std::thread::hardware_concurrency());
    if (!(seconds >= 0) || threads < 1) throw std::runtime_error("SECONDS or THREADS is too small");
    const std::vector<Bytes> files = read_jpegs(argv[1]);
    size_t bytes = 0;
    for (const Bytes& file : files) bytes += file.size();
    const std::vector<Trial> trials = plan_trials(threads, bytes / files.size() > 1'000'000);
    const Progress result = run_all(trials, files, seconds);
    if (result.best_rate == 0) throw std::runtime_error("every mode failed");
    std::printf("best: %s: %.0f images/s\n", describe(trials[result.best]).c_str(),
                result.best_rate);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
