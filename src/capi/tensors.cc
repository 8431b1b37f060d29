// The daliTensorList and daliTensor calls.
#include <memory>
#include <utility>

#include "capi/boundary.h"
#include "capi/held_batch.h"
#include "capi/placement.h"
#include "core/dlpack.h"
#include "headrace/headrace.h"

using namespace headrace;
using namespace headrace::capi;

// These serve both kinds of handle.
namespace {

daliResult_t inc_ref(auto* handle, int* new_count) {
  return guarded([&] { set_if_wanted(new_count, object_of(handle).add_reference()); });
}

daliResult_t dec_ref(auto* handle, int* new_count) {
  return guarded([&] {
    const int count = object_of(handle).drop_reference();
    if (count == 0) delete handle;
    set_if_wanted(new_count, count);
  });
}

daliResult_t ref_count(auto* handle, int* count) {
  return guarded([&] { *not_null(count, "count") = object_of(handle).references(); });
}

daliResult_t get_shape(auto* handle, int* num_samples, int* ndim, const int64_t** extents) {
  return guarded([&] {
    const HeldBatch& batch = object_of(handle);
    set_if_wanted(num_samples, batch.list().size());
    set_if_wanted(ndim, batch.list().rank);
    set_if_wanted(extents, batch.extents());
  });
}

daliResult_t get_desc(auto* handle, daliTensorDesc_t* desc, int sample) {
  return guarded([&] { *not_null(desc, "desc") = object_of(handle).describe(sample); });
}

daliResult_t get_dtype(auto* handle, daliDataType_t* dtype) {
  return guarded([&] {
    *not_null(dtype, "dtype") = static_cast<daliDataType_t>(object_of(handle).list().dtype);
  });
}

daliResult_t get_byte_size(auto* handle, size_t* bytes) {
  return guarded([&] { *not_null(bytes, "bytes") = object_of(handle).list().bytes(); });
}

daliResult_t get_placement(auto* handle, daliBufferPlacement_t* placement) {
  return guarded(
      [&] { *not_null(placement, "placement") = placement_of(object_of(handle).list().place); });
}

daliResult_t get_layout(auto* handle, const char** layout) {
  return guarded(
      [&] { *not_null(layout, "layout") = text_or_null(object_of(handle).list().layout); });
}

daliResult_t get_source(auto* handle, const char** source, int sample) {
  return guarded([&] {
    const auto& text = item_at(object_of(handle).list().samples, sample, "sample").source_info;
    *not_null(source, "source") = text && !text->empty() ? text->c_str() : nullptr;
  });
}

daliResult_t set_stream(auto* handle, const cudaStream_t* stream, bool synchronize) {
  return guarded(
      [&] { object_of(handle).order().set_stream(optional_stream(stream), synchronize); });
}

daliResult_t get_stream(auto* handle, cudaStream_t* stream) {
  return guarded([&] {
    const std::optional<gpu::Stream> own = object_of(handle).order().stream();
    *not_null(stream, "stream") = own.value_or(nullptr);
    return own ? DALI_SUCCESS : DALI_NO_DATA;
  });
}

daliResult_t get_ready_event(auto* handle, cudaEvent_t* event) {
  return guarded([&] {
    *not_null(event, "event") = object_of(handle).order().ready_event(false);
    return *event != nullptr ? DALI_SUCCESS : DALI_NO_DATA;
  });
}

daliResult_t get_or_create_ready_event(auto* handle, cudaEvent_t* event) {
  return guarded([&] { set_if_wanted(event, object_of(handle).order().ready_event(true)); });
}

daliResult_t copy_out(auto* handle, void* to, const daliBufferPlacement_t& placement,
                      const cudaStream_t* stream, int flags) {
  return guarded([&] {
    HeldBatch& batch = object_of(handle);
    if (batch.list().bytes() > 0) not_null(to, "to");
    if ((flags & ~(DALI_COPY_USE_KERNEL | DALI_COPY_SYNC)) != 0)
      fail(ErrorKind::kValue, "unknown copy flags {:#x}", flags);
    batch.copy_out(to, place_of(placement), optional_stream(stream), (flags & DALI_COPY_SYNC) != 0);
  });
}

daliTensor_h new_view(const HeldBatch& parent, Tensor tensor) {
  const Place place = parent.list().place;
  auto view = std::make_unique<_DALITensor>(TensorList::of(place, {std::move(tensor)}));
  view->inherit_from(parent);
  return view.release();
}

template <class Managed>
Managed* export_tensor(HeldBatch& tensor) {
  const TensorList& list = tensor.list();
  require(is_element_type(list.dtype), "a tensor with no type cannot be exported");
  const std::optional<gpu::Stream> stream = tensor.order().stream();
  tensor.order().make_wait(list.place.on_gpu() ? stream : std::nullopt);
  if (stream) list.used_on(*stream);
  return dlpack::export_tensor<Managed>(list.samples[0], list.place);
}

}  // namespace

daliResult_t daliTensorListCreate(daliTensorList_h* out, daliBufferPlacement_t placement) {
  return guarded_new(out, [&] { return new _DALITensorList(TensorList{place_of(placement)}); });
}
daliResult_t daliTensorCreate(daliTensor_h* out, daliBufferPlacement_t placement) {
  return guarded_new(out, [&] {
    Tensor nothing;
    nothing.shape = {0};
    return new _DALITensor(TensorList::of(place_of(placement), {nothing}));
  });
}

daliResult_t daliTensorListIncRef(daliTensorList_h list, int* new_count) {
  return inc_ref(list, new_count);
}
daliResult_t daliTensorIncRef(daliTensor_h tensor, int* new_count) {
  return inc_ref(tensor, new_count);
}

daliResult_t daliTensorListDecRef(daliTensorList_h list, int* new_count) {
  return dec_ref(list, new_count);
}
daliResult_t daliTensorDecRef(daliTensor_h tensor, int* new_count) {
  return dec_ref(tensor, new_count);
}

daliResult_t daliTensorListRefCount(daliTensorList_h list, int* count) {
  return ref_count(list, count);
}
daliResult_t daliTensorRefCount(daliTensor_h tensor, int* count) {
  return ref_count(tensor, count);
}

daliResult_t daliTensorListResize(daliTensorList_h list, int num_samples, int ndim,
                                  const int64_t* shapes, daliDataType_t dtype, const char* layout) {
  return guarded([&] { object_of(list).resize({num_samples, ndim, shapes, dtype, layout}); });
}
daliResult_t daliTensorResize(daliTensor_h tensor, int ndim, const int64_t* shape,
                              daliDataType_t dtype, const char* layout) {
  return guarded([&] { object_of(tensor).resize({1, ndim, shape, dtype, layout}); });
}

daliResult_t daliTensorListAttachBuffer(daliTensorList_h list, int num_samples, int ndim,
                                        const int64_t* shapes, daliDataType_t dtype,
                                        const char* layout, void* data, const ptrdiff_t* offsets,
                                        daliDeleter_t deleter) {
  return guarded([&] {
    object_of(list).attach_buffer({num_samples, ndim, shapes, dtype, layout}, data, offsets,
                                  deleter);
  });
}
daliResult_t daliTensorAttachBuffer(daliTensor_h tensor, int ndim, const int64_t* shape,
                                    daliDataType_t dtype, const char* layout, void* data,
                                    daliDeleter_t deleter) {
  return guarded([&] {
    object_of(tensor).attach_buffer({1, ndim, shape, dtype, layout}, data, nullptr, deleter);
  });
}

daliResult_t daliTensorListAttachSamples(daliTensorList_h list, int num_samples, int ndim,
                                         daliDataType_t dtype, const char* layout,
                                         const daliTensorDesc_t* samples,
                                         const daliDeleter_t* deleters) {
  return guarded([&] {
    object_of(list).attach_samples({num_samples, ndim, nullptr, dtype, layout}, samples, deleters);
  });
}

daliResult_t daliTensorListGetShape(daliTensorList_h list, int* num_samples, int* ndim,
                                    const int64_t** shapes) {
  return get_shape(list, num_samples, ndim, shapes);
}
daliResult_t daliTensorGetShape(daliTensor_h tensor, int* ndim, const int64_t** shape) {
  return get_shape(tensor, nullptr, ndim, shape);
}

daliResult_t daliTensorListGetTensorDesc(daliTensorList_h list, daliTensorDesc_t* desc,
                                         int sample) {
  return get_desc(list, desc, sample);
}
daliResult_t daliTensorGetDesc(daliTensor_h tensor, daliTensorDesc_t* desc) {
  return get_desc(tensor, desc, 0);
}

daliResult_t daliTensorListGetDType(daliTensorList_h list, daliDataType_t* dtype) {
  return get_dtype(list, dtype);
}
daliResult_t daliTensorGetDType(daliTensor_h tensor, daliDataType_t* dtype) {
  return get_dtype(tensor, dtype);
}

daliResult_t daliTensorListGetByteSize(daliTensorList_h list, size_t* bytes) {
  return get_byte_size(list, bytes);
}
daliResult_t daliTensorGetByteSize(daliTensor_h tensor, size_t* bytes) {
  return get_byte_size(tensor, bytes);
}

daliResult_t daliTensorListGetBufferPlacement(daliTensorList_h list,
                                              daliBufferPlacement_t* placement) {
  return get_placement(list, placement);
}
daliResult_t daliTensorGetBufferPlacement(daliTensor_h tensor, daliBufferPlacement_t* placement) {
  return get_placement(tensor, placement);
}

daliResult_t daliTensorListGetLayout(daliTensorList_h list, const char** layout) {
  return get_layout(list, layout);
}
daliResult_t daliTensorGetLayout(daliTensor_h tensor, const char** layout) {
  return get_layout(tensor, layout);
}

daliResult_t daliTensorListSetLayout(daliTensorList_h list, const char* layout) {
  return guarded([&] { object_of(list).set_layout(layout); });
}
daliResult_t daliTensorSetLayout(daliTensor_h tensor, const char* layout) {
  return guarded([&] { object_of(tensor).set_layout(layout); });
}

daliResult_t daliTensorListGetSourceInfo(daliTensorList_h list, const char** source, int sample) {
  return get_source(list, source, sample);
}
daliResult_t daliTensorGetSourceInfo(daliTensor_h tensor, const char** source) {
  return get_source(tensor, source, 0);
}

daliResult_t daliTensorListSetSourceInfo(daliTensorList_h list, int sample, const char* source) {
  return guarded([&] { object_of(list).set_source_info(sample, source); });
}
daliResult_t daliTensorSetSourceInfo(daliTensor_h tensor, const char* source) {
  return guarded([&] { object_of(tensor).set_source_info(0, source); });
}

daliResult_t daliTensorListSetStream(daliTensorList_h list, const cudaStream_t* stream,
                                     daliBool synchronize) {
  return set_stream(list, stream, is_true(synchronize));
}
daliResult_t daliTensorSetStream(daliTensor_h tensor, const cudaStream_t* stream,
                                 daliBool synchronize) {
  return set_stream(tensor, stream, is_true(synchronize));
}

daliResult_t daliTensorListGetStream(daliTensorList_h list, cudaStream_t* stream) {
  return get_stream(list, stream);
}
daliResult_t daliTensorGetStream(daliTensor_h tensor, cudaStream_t* stream) {
  return get_stream(tensor, stream);
}

daliResult_t daliTensorListGetReadyEvent(daliTensorList_h list, cudaEvent_t* event) {
  return get_ready_event(list, event);
}
daliResult_t daliTensorGetReadyEvent(daliTensor_h tensor, cudaEvent_t* event) {
  return get_ready_event(tensor, event);
}

daliResult_t daliTensorListGetOrCreateReadyEvent(daliTensorList_h list, cudaEvent_t* event) {
  return get_or_create_ready_event(list, event);
}
daliResult_t daliTensorGetOrCreateReadyEvent(daliTensor_h tensor, cudaEvent_t* event) {
  return get_or_create_ready_event(tensor, event);
}

daliResult_t daliTensorListCopyOut(daliTensorList_h list, void* to, daliBufferPlacement_t placement,
                                   const cudaStream_t* stream, daliCopyFlags_t flags) {
  return copy_out(list, to, placement, stream, number_in(flags));
}
daliResult_t daliTensorCopyOut(daliTensor_h tensor, void* to, daliBufferPlacement_t placement,
                               const cudaStream_t* stream, daliCopyFlags_t flags) {
  return copy_out(tensor, to, placement, stream, number_in(flags));
}

daliResult_t daliTensorListViewAsTensor(daliTensorList_h list, daliTensor_h* out) {
  return guarded_new(out, [&] {
    const HeldBatch& batch = object_of(list);
    return new_view(batch, batch.list().as_tensor());
  });
}

daliResult_t headraceTensorListViewSample(daliTensorList_h list, daliTensor_h* out, int sample) {
  return guarded_new(out, [&] {
    const HeldBatch& batch = object_of(list);
    return new_view(batch, item_at(batch.list().samples, sample, "sample"));
  });
}

daliResult_t headraceTensorToDLPack(daliTensor_h tensor, DLManagedTensor** out) {
  return guarded_new(out, [&] { return export_tensor<DLManagedTensor>(object_of(tensor)); });
}

daliResult_t headraceTensorToDLPackVersioned(daliTensor_h tensor, DLManagedTensorVersioned** out) {
  return guarded_new(out,
                     [&] { return export_tensor<DLManagedTensorVersioned>(object_of(tensor)); });
}
