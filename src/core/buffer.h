// A block of memory, and the function that gives it back.
#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "core/device.h"
#include "core/gpu.h"

namespace headrace {

class Buffer {
 public:
  // Runs on whichever thread drops the last reference, and must not throw. `users` are the streams
  // that may still have work queued on the memory.
  using Release = std::function<void(std::span<const gpu::Stream> users)>;

  Buffer(void* data, size_t size, Place place, Release release);
  ~Buffer();
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  std::byte* data() const { return data_; }
  size_t size() const { return size_; }
  Place place() const { return place_; }

  // Keeps the memory from being reused until `stream` has done all that is queued on it when the
  // last reference goes. The stream must live until then.
  void used_on(gpu::Stream stream);

  // Marks memory that serves many iterations. Users may write to their outputs, so they get a copy.
  void keep_private() { is_private_ = true; }
  bool is_private() const { return is_private_; }

  // For a user's memory that may be mapped without permission to write.
  bool is_read_only = false;

 private:
  std::byte* data_;
  size_t size_;
  Place place_;
  Release release_;
  std::atomic<bool> is_private_ = false;
  std::mutex mutex_;
  std::vector<gpu::Stream> users_;
};

using BufferPtr = std::shared_ptr<Buffer>;

// An uninitialised array in a buffer.
template <class T>
class Array {
 public:
  Array() = default;
  explicit Array(BufferPtr buffer) : buffer_(std::move(buffer)) {}

  T* data() const { return reinterpret_cast<T*>(buffer_->data()); }
  T& operator[](size_t index) const { return data()[index]; }

 private:
  BufferPtr buffer_;
};

}  // namespace headrace
