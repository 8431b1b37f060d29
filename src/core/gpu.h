// The few CUDA runtime calls that the engine needs, without CUDA's headers.
// gpu_cuda.cc implements them; gpu_nocuda.cc stands in where there is no nvcc.
#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <string>

struct CUstream_st;
struct CUevent_st;

namespace headrace::gpu {

using Stream = CUstream_st*;  // a cudaStream_t; null is the legacy default stream

// Zero without a driver, a card or CUDA in this build.
int device_count();

// Throws unless the GPU can be used; the message says why not, and how to run on the CPU.
void require_device(int device_id);

// Makes a GPU current on this thread until the end of the scope.
// It also tells CUDA that our calls have no part in a graph that some thread may be capturing.
class DeviceScope {
 public:
  explicit DeviceScope(int device_id);
  DeviceScope(int device_id, std::nothrow_t) noexcept;  // for clearing up
  ~DeviceScope();
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;

 private:
  int enter(int device_id) noexcept;  // returns CUDA's error code

  int previous_ = -1, capture_mode_ = -1;
};

// The GPU that is current on this thread; 0 if there is none.
int current_device();

// The GPU whose memory `pointer` is in, or -1.
int device_of(const void* pointer);

// The rest act on the current GPU.

// A stream that does not synchronise with the default one.
std::shared_ptr<CUstream_st> make_stream();
void synchronize(Stream stream);

class Event {
 public:
  Event();
  void record(Stream stream);
  bool done() const;
  void synchronize() const;  // sleeps; does not spin
  void make_wait(Stream stream) const;
  CUevent_st* handle() const { return event_.get(); }

 private:
  std::shared_ptr<CUevent_st> event_;
  int device_id_ = current_device();
};

// Null when memory has run out. Pinned memory can be read and written by kernels.
void* allocate_device(size_t bytes);
void* allocate_pinned(size_t bytes);
void free_device(void* pointer) noexcept;
void free_pinned(void* pointer) noexcept;

// Makes whole pages of the caller's as good as pinned memory. False if that cannot be done.
bool pin(void* pages, size_t bytes);
void unpin(void* pages) noexcept;

// Between any two of host, pinned and device memory.
void copy(void* to, const void* from, size_t bytes, Stream stream);

// Copies from pinned memory with a kernel, which does not wait for other streams' copies as `copy`
// does. Addresses and size are multiples of 16.
void fetch(void* to, const void* pinned, size_t bytes, Stream stream);

// Throws if a kernel launch on this thread has failed since the last check.
void check_launches();

}  // namespace headrace::gpu
