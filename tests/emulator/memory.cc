// GPU memory that the host cannot touch, and the check that kernels touch nothing else.
#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <new>
#include <utility>

#include "emulator.h"

extern "C" char __ehdr_start[], _end[];

namespace emulator {
namespace {

constexpr size_t kPage = 4096, kAlignment = 256, kCardBytes = size_t{8} << 30;

// Negative on a CPU without protection keys, where the host is then not kept out.
const int device_key = pkey_alloc(0, PKEY_DISABLE_ACCESS);

// Each block ends at a page that is not mapped, and starts out as rubbish.
class Arena {
 public:
  explicit Arena(int key) : key_(key) {}

  bool contains(uintptr_t address) const { return range_.contains(address); }

  cudaError_t allocate(void** pointer, size_t bytes) {
    if (bytes > kCardBytes) return last_error = cudaErrorMemoryAllocation;
    const size_t mapped = (bytes + kPage - 1) / kPage * kPage;
    const std::lock_guard lock(mutex_);
    auto* pages =
        reinterpret_cast<char*>(range_.start + std::exchange(used_, used_ + mapped + kPage));
    if (used_ > range_.bytes || pkey_mprotect(pages, mapped, PROT_READ | PROT_WRITE, key_) != 0) {
      return last_error = cudaErrorMemoryAllocation;
    }
    *pointer = pages + (mapped - bytes) / kAlignment * kAlignment;
    blocks_[*pointer] = {reinterpret_cast<uintptr_t>(pages), mapped};
    const DeviceAccess access;
    std::memset(pages, 0xCD, mapped);
    return cudaSuccess;
  }

  cudaError_t free(void* pointer) {
    const std::lock_guard lock(mutex_);
    if (const auto block = blocks_.extract(pointer)) {
      auto* pages = reinterpret_cast<void*>(block.mapped().start);
      madvise(pages, block.mapped().bytes, MADV_DONTNEED);
      mprotect(pages, block.mapped().bytes, PROT_NONE);
    }
    return cudaSuccess;
  }

 private:
  const Range range_ = reserve(size_t{1} << 38, PROT_NONE);
  const int key_;
  std::mutex mutex_;
  size_t used_ = 0;
  std::map<void*, Range> blocks_;
};

// Never destroyed, since outputs may be freed after this library's destructors.
Arena& device = *new Arena(device_key);
Arena& pinned = *new Arena(-1);

void check_access(uintptr_t address) {
  const bool in_kernel = stacks.contains(reinterpret_cast<uintptr_t>(__builtin_frame_address(0)));
  if (!in_kernel || stacks.contains(address) || device.contains(address)) return;
  const Range library{reinterpret_cast<uintptr_t>(__ehdr_start),
                      static_cast<size_t>(&_end[0] - &__ehdr_start[0])};
  if (library.contains(address) || arguments.contains(address) || pinned.contains(address)) return;
  fault("a kernel touched host memory that is not pinned");
}

}  // namespace

thread_local cudaError_t last_error = cudaSuccess;

Range reserve(size_t bytes, int protection) {
  void* start =
      mmap(nullptr, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  return {reinterpret_cast<uintptr_t>(start), bytes};
}

DeviceAccess::DeviceAccess() {
  if (device_key >= 0) pkey_set(device_key, 0);
}
DeviceAccess::~DeviceAccess() {
  if (device_key >= 0) pkey_set(device_key, PKEY_DISABLE_ACCESS);
}

// The compiler calls these before each load and store in a .cu file.
#define HEADRACE_CHECKED(size)                                                              \
  extern "C" void __asan_load##size##_noabort(uintptr_t address) { check_access(address); } \
  extern "C" void __asan_store##size##_noabort(uintptr_t address) { check_access(address); }
HEADRACE_CHECKED(1)
HEADRACE_CHECKED(2)
HEADRACE_CHECKED(4)
HEADRACE_CHECKED(8)
HEADRACE_CHECKED(16)
HEADRACE_CHECKED(N)
extern "C" void __asan_handle_no_return() {}
extern "C" void __asan_before_dynamic_init(const char* /*file*/) {}
extern "C" void __asan_after_dynamic_init() {}

}  // namespace emulator

cudaError_t cudaGetLastError() { return std::exchange(emulator::last_error, cudaSuccess); }

const char* cudaGetErrorName(cudaError_t error) {
  return error == cudaErrorMemoryAllocation ? "out of memory" : "an invalid grid";
}

cudaError_t cudaGetDeviceCount(int* count) {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  *count = visible == nullptr || *visible == '0';
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  return emulator::device.allocate(pointer, bytes);
}
cudaError_t cudaHostAlloc(void** pointer, size_t bytes, unsigned /*flags*/) {
  return emulator::pinned.allocate(pointer, bytes);
}
cudaError_t cudaFree(void* pointer) { return emulator::device.free(pointer); }
cudaError_t cudaFreeHost(void* pointer) { return emulator::pinned.free(pointer); }

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, int /*kind*/, cudaStream_t) {
  const emulator::DeviceAccess access;
  std::memcpy(to, from, bytes);
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* to, int byte, size_t bytes, cudaStream_t) {
  emulator::log_launch("memset");
  const emulator::DeviceAccess access;
  std::memset(to, byte, bytes);
  return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  const bool on_device = emulator::device.contains(reinterpret_cast<uintptr_t>(pointer));
  *attributes = {on_device ? cudaMemoryTypeDevice : cudaMemoryTypeUnregistered, 0};
  return cudaSuccess;
}
