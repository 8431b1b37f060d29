// The tensors and lists of the C API as C++ objects. A pointer to one is its handle, and each
// method is the C call of the same name.
#pragma once

#include <memory>
#include <new>
#include <optional>
#include <stdexcept>

#include "dali/c_api_2/ref_counting.h"
#include "dali/glue/client.h"

// The library alone knows what they hold.
struct _DALITensor {};
struct _DALITensorList {};

namespace dali::c_api {
namespace detail {

// Throws the exception that the result stands for.
inline daliResult_t check(daliResult_t result) {
  switch (result) {
    case DALI_ERROR_INVALID_HANDLE:
    case DALI_ERROR_INVALID_ARGUMENT: throw std::invalid_argument(daliGetLastErrorMessage());
    case DALI_ERROR_OUT_OF_RANGE: throw std::out_of_range(daliGetLastErrorMessage());
    case DALI_ERROR_OUT_OF_MEMORY: throw std::bad_alloc();
    default: return glue::check_result(result);
  }
}

// Calls a C function whose result goes to its second parameter. Nothing stands for DALI_NO_DATA.
template <class Handle, class Result, class... Parameters, class... Rest>
std::optional<Result> ask(daliResult_t (*function)(Handle*, Result*, Parameters...),
                          const std::common_type_t<Handle>* handle, Rest... rest) {
  Result result{};
  if (check(function(const_cast<Handle*>(handle), &result, rest...)) == DALI_NO_DATA) return {};
  return result;
}

inline const cudaStream_t* pointer_to(const std::optional<cudaStream_t>& stream) {
  return stream ? &*stream : nullptr;
}

template <class Object, class Handle>
Object* object_at(Handle* handle) {
  if (handle == nullptr) throw std::invalid_argument("the handle is NULL");
  return static_cast<Object*>(handle);
}

}  // namespace detail

class ITensor : public _DALITensor {
 public:
  ITensor() = delete;
  DISABLE_COPY_MOVE_ASSIGN(ITensor);

  static RefCountedPtr<ITensor> Create(daliBufferPlacement_t placement) {
    daliTensor_h made = nullptr;
    detail::check(daliTensorCreate(&made, placement));
    return RefCountedPtr<ITensor>(static_cast<ITensor*>(made));
  }

  int IncRef() { return *detail::ask(daliTensorIncRef, this); }
  int RefCount() const { return *detail::ask(daliTensorRefCount, this); }
  int DecRef() noexcept {
    int count = 0;
    daliTensorDecRef(this, &count);
    return count;
  }

  daliTensorDesc_t GetDesc() const { return *detail::ask(daliTensorGetDesc, this); }
  daliDataType_t GetDType() const { return GetDesc().dtype; }
  const char* GetLayout() const { return GetDesc().layout; }
  size_t GetByteSize() const { return *detail::ask(daliTensorGetByteSize, this); }
  const char* GetSourceInfo() const { return *detail::ask(daliTensorGetSourceInfo, this); }
  std::optional<cudaStream_t> GetStream() const { return detail::ask(daliTensorGetStream, this); }
  std::optional<cudaEvent_t> GetReadyEvent() const {
    return detail::ask(daliTensorGetReadyEvent, this);
  }
  daliBufferPlacement_t GetBufferPlacement() const {
    return *detail::ask(daliTensorGetBufferPlacement, this);
  }
  TensorShape<> GetShape() const {
    const daliTensorDesc_t desc = GetDesc();
    return {desc.shape, desc.shape + desc.ndim};
  }

  cudaEvent_t GetOrCreateReadyEvent() {
    return *detail::ask(daliTensorGetOrCreateReadyEvent, this);
  }
  void SetLayout(const char* layout) { detail::check(daliTensorSetLayout(this, layout)); }
  void SetSourceInfo(const char* source) { detail::check(daliTensorSetSourceInfo(this, source)); }
  void SetStream(std::optional<cudaStream_t> stream, bool synchronize) {
    detail::check(daliTensorSetStream(this, detail::pointer_to(stream), synchronize));
  }
  void Resize(int ndim, const int64_t* shape, daliDataType_t dtype, const char* layout) {
    detail::check(daliTensorResize(this, ndim, shape, dtype, layout));
  }
  void AttachBuffer(int ndim, const int64_t* shape, daliDataType_t dtype, const char* layout,
                    void* data, daliDeleter_t deleter) {
    detail::check(daliTensorAttachBuffer(this, ndim, shape, dtype, layout, data, deleter));
  }
  void CopyOut(void* to, daliBufferPlacement_t placement, std::optional<cudaStream_t> stream,
               daliCopyFlags_t flags) {
    detail::check(daliTensorCopyOut(this, to, placement, detail::pointer_to(stream), flags));
  }
};

class ITensorList : public _DALITensorList {
 public:
  ITensorList() = delete;
  DISABLE_COPY_MOVE_ASSIGN(ITensorList);

  static RefCountedPtr<ITensorList> Create(daliBufferPlacement_t placement) {
    daliTensorList_h made = nullptr;
    detail::check(daliTensorListCreate(&made, placement));
    return RefCountedPtr<ITensorList>(static_cast<ITensorList*>(made));
  }

  int IncRef() { return *detail::ask(daliTensorListIncRef, this); }
  int RefCount() const { return *detail::ask(daliTensorListRefCount, this); }
  int DecRef() noexcept {
    int count = 0;
    daliTensorListDecRef(this, &count);
    return count;
  }

  TensorListShape<> GetShape() const { return glue::shape_of(const_cast<ITensorList*>(this)); }
  daliDataType_t GetDType() const { return *detail::ask(daliTensorListGetDType, this); }
  const char* GetLayout() const { return *detail::ask(daliTensorListGetLayout, this); }
  size_t GetByteSize() const { return *detail::ask(daliTensorListGetByteSize, this); }
  daliTensorDesc_t GetTensorDesc(int sample) const {
    return *detail::ask(daliTensorListGetTensorDesc, this, sample);
  }
  const char* GetSourceInfo(int sample) const {
    return *detail::ask(daliTensorListGetSourceInfo, this, sample);
  }
  std::optional<cudaStream_t> GetStream() const {
    return detail::ask(daliTensorListGetStream, this);
  }
  std::optional<cudaEvent_t> GetReadyEvent() const {
    return detail::ask(daliTensorListGetReadyEvent, this);
  }
  daliBufferPlacement_t GetBufferPlacement() const {
    return *detail::ask(daliTensorListGetBufferPlacement, this);
  }
  RefCountedPtr<ITensor> ViewAsTensor() const {
    return RefCountedPtr<ITensor>(
        static_cast<ITensor*>(*detail::ask(daliTensorListViewAsTensor, this)));
  }

  // A batch that shares the samples as they are now, or null if they are on the other device.
  template <class Backend>
  std::shared_ptr<TensorList<Backend>> Unwrap() const {
    if ((GetBufferPlacement().device_type == DALI_STORAGE_GPU) != glue::kOnGpu<Backend>) return {};
    auto batch = std::make_shared<TensorList<Backend>>();
    glue::share_list(*batch, const_cast<ITensorList*>(this));
    return batch;
  }

  cudaEvent_t GetOrCreateReadyEvent() {
    return *detail::ask(daliTensorListGetOrCreateReadyEvent, this);
  }
  void SetLayout(const char* layout) { detail::check(daliTensorListSetLayout(this, layout)); }
  void SetSourceInfo(int sample, const char* source) {
    detail::check(daliTensorListSetSourceInfo(this, sample, source));
  }
  void SetStream(std::optional<cudaStream_t> stream, bool synchronize) {
    detail::check(daliTensorListSetStream(this, detail::pointer_to(stream), synchronize));
  }
  void Resize(int num_samples, int ndim, const int64_t* shapes, daliDataType_t dtype,
              const char* layout) {
    detail::check(daliTensorListResize(this, num_samples, ndim, shapes, dtype, layout));
  }
  void AttachBuffer(int num_samples, int ndim, const int64_t* shapes, daliDataType_t dtype,
                    const char* layout, void* data, const ptrdiff_t* offsets,
                    daliDeleter_t deleter) {
    detail::check(daliTensorListAttachBuffer(this, num_samples, ndim, shapes, dtype, layout, data,
                                             offsets, deleter));
  }
  void AttachSamples(int num_samples, int ndim, daliDataType_t dtype, const char* layout,
                     const daliTensorDesc_t* samples, const daliDeleter_t* deleters) {
    detail::check(
        daliTensorListAttachSamples(this, num_samples, ndim, dtype, layout, samples, deleters));
  }
  void CopyOut(void* to, daliBufferPlacement_t placement, std::optional<cudaStream_t> stream,
               daliCopyFlags_t flags) {
    detail::check(daliTensorListCopyOut(this, to, placement, detail::pointer_to(stream), flags));
  }
};

inline ITensor* ToPointer(daliTensor_h handle) { return detail::object_at<ITensor>(handle); }
inline ITensorList* ToPointer(daliTensorList_h handle) {
  return detail::object_at<ITensorList>(handle);
}

}  // namespace dali::c_api
