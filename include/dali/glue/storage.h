// The memory behind tensors and batches, whichever device they are on.
#pragma once

#include <memory>

#include "dali/core/tensor_shape.h"
#include "dali/pipeline/data/meta.h"
#include "dali/pipeline/data/types.h"

namespace dali {
inline namespace HEADRACE_HEADERS {

enum class BatchContiguity { Automatic, Contiguous, Noncontiguous };

namespace glue {

struct Exchange;

struct Memory {
  void* data = nullptr;
  size_t capacity = 0;
  std::shared_ptr<void> owner;  // null if the memory is the run's, or was shared without an owner
  bool is_shared = false;       // someone else's, so resizing must not write over it
};

struct Sample {
  // In place: making a TensorShape to assign would cost more than all else that a sample needs.
  void set_shape(span<const int64_t> extents) {
    shape.resize(static_cast<int>(extents.size()));
    for (int axis = 0; axis < shape.size(); axis++) shape[axis] = extents[axis];
  }

  Memory memory;
  TensorShape<> shape{0};
  DALIMeta meta;
};

template <class Extents>
size_t bytes_of(const Extents& shape, const TypeInfo& type) {
  if (type.size() == 0) fail("data of type %s cannot be sized", type_name(type.id()));
  int64_t bytes = static_cast<int64_t>(type.size());
  for (const int64_t extent : shape) {
    if (extent < 0) fail("a shape has the negative extent %lld", static_cast<long long>(extent));
    if (__builtin_mul_overflow(bytes, extent, &bytes)) fail("a shape is too large for any memory");
  }
  return bytes;
}

// What tensors and batches have in common: a type, and a place to get memory from.
class Storage {
 public:
  DALIDataType type() const { return type_.id(); }
  const TypeInfo& type_info() const { return type_; }

  // Applies to the host memory that the plugin's own tensors allocate from now on.
  void set_pinned(bool pinned) { pinned_ = pinned; }
  bool is_pinned() const { return pinned_; }

  int device_id() const { return device_id_; }
  void set_device_id(int device_id) { device_id_ = device_id; }

  // Where copies to and from it are queued, unless they name an order themselves.
  AccessOrder order() const { return order_; }
  void set_order(AccessOrder order, bool synchronize = true) {
    if (synchronize) order.wait(order_);
    if (order) order_ = order;
  }

 protected:
  friend struct Exchange;

  explicit Storage(bool on_gpu) : on_gpu_(on_gpu) {}

  __attribute__((noinline)) Memory allocate(size_t bytes) const {
    Memory memory;
    memory.capacity = bytes;
    if (output_ >= 0) {
      check(host_table->allocate_output(run_, output_, bytes, &memory.data));
    } else if (host_table == nullptr && !on_gpu_) {  // in a static initialiser
      memory.data = ::operator new(bytes);
      memory.owner.reset(memory.data, static_cast<void (*)(void*)>(::operator delete));
    } else {
      HeadraceHold *gpu = nullptr, *hold = nullptr;
      if (on_gpu_ && device_id_ >= 0) check(host().use_gpu(device_id_, &gpu));
      const int kind = pinned_ ? HEADRACE_MEMORY_PINNED : HEADRACE_MEMORY_HOST;
      const HeadraceStatus status =
          host().allocate(on_gpu_ ? HEADRACE_MEMORY_GPU : kind, bytes, &memory.data, &hold);
      host_table->release(gpu);
      check(status);
      memory.owner = own(memory.data, hold);
    }
    return memory;
  }

  // Keeps the memory, and what it holds, if it is large enough.
  void make_room(Memory& memory, size_t bytes) const {
    if (memory.data == nullptr || bytes > memory.capacity) memory = allocate(bytes);
  }

  // The memory of `source`, made to last as long as this object may use it.
  Memory share(const Storage& source, Memory memory) const {
    memory.is_shared = true;
    if (!memory.owner && source.run_ != nullptr && run_ == nullptr) {
      HeadraceHold* hold = nullptr;
      check(host_table->retain(source.run_, memory.data, &hold));
      memory.owner = own(memory.data, hold);
    }
    return memory;
  }

  // Copies on the stream that is given, or else on either side's. Waits, unless the caller gave a
  // stream or the data goes to one.
  void copy(void* to, const Storage& source, const void* from, size_t bytes,
            AccessOrder given) const {
    AccessOrder order = given.is_device() ? given : order_.is_device() ? order_ : source.order_;
    const bool uses_gpu = on_gpu_ || source.on_gpu_;
    if (uses_gpu) order.wait(source.order_);
    glue::copy(to, from, bytes, uses_gpu, order);
    if (uses_gpu && !given.is_device()) (given ? given : order_).wait(order);
  }

  void take_settings(const Storage& other) {
    if (run_ != nullptr) return;  // those of an output are Headrace's
    pinned_ = other.pinned_;
    device_id_ = other.device_id_;
    if (other.run_ == nullptr) order_ = other.order_;  // a run's stream changes with the next run
  }

  TypeInfo type_;
  bool on_gpu_;
  bool pinned_ = false;
  int device_id_ = CPU_ONLY_DEVICE_ID;
  AccessOrder order_ = AccessOrder::host();
  HeadraceRun* run_ = nullptr;  // if this is an input or an output
  int output_ = -1;
};

}  // namespace glue

}  // namespace HEADRACE_HEADERS
}  // namespace dali
