// Owners for the handles of dali/dali.h. Each takes over a handle that a C call has made, and
// converts back to it:
//
//   daliTensorList_h raw = nullptr;
//   if (daliPipelineOutputsGet(outputs, &raw, 0) != DALI_SUCCESS) ...
//   dali::c_api::TensorListHandle images(raw);
#ifndef DALI_DALI_CPP_WRAPPERS_H_
#define DALI_DALI_CPP_WRAPPERS_H_

#include <cassert>  // clients count on this header for these three
#include <stdexcept>
#include <utility>

#include "dali/dali.h"

namespace dali {
namespace c_api {
namespace detail {

// Dropping can fail only after the last daliShutdown, so its result is not looked at.
template <class Handle, daliResult_t (*Drop)(Handle)>
class Owner {
 public:
  using handle_type = Handle;
  static constexpr Handle null_handle() noexcept { return nullptr; }

  constexpr Owner() noexcept = default;
  constexpr explicit Owner(Handle adopted) noexcept : held_(adopted) {}
  Owner(Owner&& other) noexcept : held_(other.release()) {}
  Owner& operator=(Owner&& other) noexcept {
    replace(other.release());
    return *this;
  }
  ~Owner() { reset(); }

  Handle get() const noexcept { return held_; }
  operator Handle() const noexcept { return held_; }
  explicit operator bool() const noexcept { return held_ != nullptr; }

  // Hands the handle back to the caller, who must then drop it.
  Handle release() noexcept { return std::exchange(held_, nullptr); }

  void reset(Handle adopted = nullptr) noexcept {
    if (adopted != held_) replace(adopted);
  }

 private:
  void replace(Handle adopted) noexcept {
    const Handle old = std::exchange(held_, adopted);
    if (old != nullptr) Drop(old);
  }

  Handle held_ = nullptr;
};

template <class Handle, daliResult_t (*DecRef)(Handle, int*)>
daliResult_t drop_reference(Handle handle) {
  return DecRef(handle, nullptr);
}

// A copy is one more reference.
template <class Handle, daliResult_t (*IncRef)(Handle, int*), daliResult_t (*DecRef)(Handle, int*)>
class Reference : public Owner<Handle, drop_reference<Handle, DecRef>> {
  using Base = Owner<Handle, drop_reference<Handle, DecRef>>;

 public:
  using Base::Base;
  Reference() = default;
  Reference(Reference&&) noexcept = default;
  Reference(const Reference& other) : Base(one_more(other.get())) {}
  Reference& operator=(Reference other) noexcept {
    Base::operator=(std::move(other));
    return *this;
  }

  void reset(Handle adopted = nullptr) noexcept { *this = Reference(adopted); }

 private:
  static Handle one_more(Handle handle) {
    if (handle == nullptr || IncRef(handle, nullptr) == DALI_SUCCESS) return handle;
    throw std::runtime_error(daliGetLastErrorMessage());
  }
};

}  // namespace detail

struct PipelineHandle : detail::Owner<daliPipeline_h, daliPipelineDestroy> {
  using Owner::Owner;
};
struct PipelineOutputsHandle : detail::Owner<daliPipelineOutputs_h, daliPipelineOutputsDestroy> {
  using Owner::Owner;
};
struct CheckpointHandle : detail::Owner<daliCheckpoint_h, daliCheckpointDestroy> {
  using Owner::Owner;
};
struct TensorListHandle
    : detail::Reference<daliTensorList_h, daliTensorListIncRef, daliTensorListDecRef> {
  using Reference::Reference;
};
struct TensorHandle : detail::Reference<daliTensor_h, daliTensorIncRef, daliTensorDecRef> {
  using Reference::Reference;
};

}  // namespace c_api
}  // namespace dali

#endif  // DALI_DALI_CPP_WRAPPERS_H_
