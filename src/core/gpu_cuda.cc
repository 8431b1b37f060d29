#include "core/gpu.h"

#include "core/cuda_check.h"
#include "core/error.h"
#include "core/gpu_advice.h"
#include "core/gpu_requirements.h"

namespace headrace::gpu {
namespace {

// CUDA keeps a failed call's code for the next cudaGetLastError, where it would blame a launch.
bool succeeded(cudaError_t result) {
  if (result != cudaSuccess) cudaGetLastError();
  return result == cudaSuccess;
}

void* allocation(cudaError_t result, void* pointer) {
  if (succeeded(result)) return pointer;
  if (result != cudaErrorMemoryAllocation) check(result);
  return nullptr;
}

void require_no_problem(int device_id, const std::string& problem) {
  if (!problem.empty()) fail_without_gpu(device_id, problem);
}

bool has_context(int device_id) {
  using GetState = int (*)(int device, unsigned* flags, int* active);
  static const auto get_state = [] {
    void* function = nullptr;
    succeeded(cudaGetDriverEntryPointByVersion("cuDevicePrimaryCtxGetState", &function, 12000,
                                               cudaEnableDefault));
    return reinterpret_cast<GetState>(function);
  }();
  unsigned flags = 0;
  int active = 0;
  return get_state == nullptr || get_state(device_id, &flags, &active) != 0 || active != 0;
}

}  // namespace

void check(cudaError_t result) {
  if (succeeded(result)) return;
  fail(ErrorKind::kCuda, "CUDA failed with {}: {}", cudaGetErrorName(result),
       cudaGetErrorString(result));
}

int device_count() {
  int count = 0;
  return succeeded(cudaGetDeviceCount(&count)) ? count : 0;
}

void require_device(int device_id) {
  int count = 0, driver = 0;
  const cudaError_t result = cudaGetDeviceCount(&count);
  if (!succeeded(result)) {
    cudaDriverGetVersion(&driver);
    if (driver == 0) fail_without_gpu(device_id, "this machine has no NVIDIA driver");
    require_no_problem(device_id, problem_with_driver(driver));
    fail_without_gpu(device_id, fmt::format("CUDA cannot start ({})", cudaGetErrorString(result)));
  }
  if (device_id < 0 || device_id >= count) {
    fail_without_gpu(device_id, fmt::format("this machine has {} GPU(s), numbered from 0", count));
  }
  int major = 0, minor = 0;
  check(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device_id));
  check(cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, device_id));
  require_no_problem(device_id, problem_with_card(10 * major + minor));
}

int DeviceScope::enter(int device_id) noexcept {
  int current = 0;
  cudaError_t result = cudaGetDevice(&current);
  if (result == cudaSuccess) result = cudaSetDevice(device_id);
  if (!succeeded(result)) return result;
  // A thread that never chose a GPU reports 0, and choosing that would create a context there.
  if (current != device_id && has_context(current)) previous_ = current;

  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  if (succeeded(cudaThreadExchangeStreamCaptureMode(&mode))) capture_mode_ = mode;
  return cudaSuccess;
}

DeviceScope::DeviceScope(int device_id) { check(static_cast<cudaError_t>(enter(device_id))); }

DeviceScope::DeviceScope(int device_id, std::nothrow_t) noexcept { enter(device_id); }

DeviceScope::~DeviceScope() {
  if (capture_mode_ >= 0) {
    auto mode = static_cast<cudaStreamCaptureMode>(capture_mode_);
    succeeded(cudaThreadExchangeStreamCaptureMode(&mode));
  }
  if (previous_ >= 0) succeeded(cudaSetDevice(previous_));
}

int current_device() {
  int device_id = 0;
  return succeeded(cudaGetDevice(&device_id)) ? device_id : 0;
}

int device_of(const void* pointer) {
  cudaPointerAttributes attributes{};
  if (!succeeded(cudaPointerGetAttributes(&attributes, pointer))) return -1;
  const bool on_gpu =
      attributes.type == cudaMemoryTypeDevice || attributes.type == cudaMemoryTypeManaged;
  return on_gpu ? attributes.device : -1;
}

std::shared_ptr<CUstream_st> make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return {stream, [device_id = current_device()](cudaStream_t s) {
            const DeviceScope scope(device_id, std::nothrow);
            succeeded(cudaStreamDestroy(s));
          }};
}

void synchronize(Stream stream) { check(cudaStreamSynchronize(stream)); }

Event::Event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventBlockingSync | cudaEventDisableTiming));
  event_ = {event, [device_id = device_id_](cudaEvent_t e) {
              const DeviceScope scope(device_id, std::nothrow);
              succeeded(cudaEventDestroy(e));
            }};
}

void Event::record(Stream stream) { check(cudaEventRecord(handle(), stream)); }

bool Event::done() const {
  const DeviceScope scope(device_id_);
  const cudaError_t result = cudaEventQuery(handle());
  if (result != cudaErrorNotReady) check(result);
  return succeeded(result);
}

void Event::synchronize() const {
  const DeviceScope scope(device_id_);
  check(cudaEventSynchronize(handle()));
}

void Event::make_wait(Stream stream) const { check(cudaStreamWaitEvent(stream, handle())); }

void* allocate_device(size_t bytes) {
  void* pointer = nullptr;
  const cudaError_t result = cudaMalloc(&pointer, bytes);
  return allocation(result, pointer);
}

void* allocate_pinned(size_t bytes) {
  void* pointer = nullptr;
  const cudaError_t result = cudaHostAlloc(&pointer, bytes, cudaHostAllocPortable);
  return allocation(result, pointer);
}

void free_device(void* pointer) noexcept { succeeded(cudaFree(pointer)); }
void free_pinned(void* pointer) noexcept { succeeded(cudaFreeHost(pointer)); }

bool pin(void* pages, size_t bytes) {
  if (!succeeded(cudaHostRegister(pages, bytes, cudaHostRegisterPortable))) return false;
  void* on_device = nullptr;
  if (succeeded(cudaHostGetDevicePointer(&on_device, pages, 0)) && on_device == pages) return true;
  unpin(pages);
  return false;
}

void unpin(void* pages) noexcept { succeeded(cudaHostUnregister(pages)); }

void copy(void* to, const void* from, size_t bytes, Stream stream) {
  if (bytes > 0) check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
}

void check_launches() { check(cudaGetLastError()); }

}  // namespace headrace::gpu
