// The legacy calls that describe and feed inputs.
#include "capi/legacy/handle.h"
// The rest may come in any order.
#include <utility>
#include <vector>

#include "core/shape.h"

using namespace headrace;
using namespace headrace::capi;
using namespace headrace::capi::legacy;

namespace {

daliPipelineIODesc_t input_desc(daliPipelineHandle* handle, const char* name) {
  daliPipelineIODesc_t desc{};
  check(daliPipelineGetInputDesc(held(handle).pipeline, &desc, name));
  return desc;
}

template <class Change>
auto with_next_batch(daliPipelineHandle* handle, const char* name, Change change) {
  input_desc(handle, name);
  const std::lock_guard lock((*handle)->mutex);
  return change((*handle)->next_batches[name]);
}

// `attach(list, batch_size)` gives the list the client's memory. Null `stream` is for the host.
template <class Attach>
void feed_attached(daliPipelineHandle* handle, const char* name, const device_type_t& device,
                   const cudaStream_t* stream, unsigned flags, Attach attach) {
  const auto next = with_next_batch(handle, name, [](auto& own) { return std::exchange(own, {}); });
  const DALIPipeline& legacy = **handle;
  check_flags(flags);

  daliTensorList_h list = nullptr;
  const int gpu_id = DALI_GET_PARAM(legacy.params, device_id, -1);
  check(daliTensorListCreate(&list, {storage_for(device), gpu_id, false}));
  const dali::c_api::TensorListHandle owner(list);
  const int size = next.size.value_or(legacy.params.max_batch_size);
  attach(list, size);

  daliFeedInputFlags_t how{};
  if ((flags & DALI_ext_force_copy) != 0) how = how | DALI_FEED_INPUT_FORCE_COPY;
  if ((flags & DALI_ext_force_no_copy) != 0) how = how | DALI_FEED_INPUT_NO_COPY;
  const bool is_on_stream = device == GPU || (flags & DALI_ext_pinned) != 0;
  check(daliPipelineFeedInput(legacy.pipeline, name, list,
                              next.data_id ? next.data_id->c_str() : nullptr, how,
                              is_on_stream ? stream : nullptr));
}

void feed_packed(daliPipelineHandle* handle, const char* name, const device_type_t& device,
                 const void* data, daliDataType_t dtype, const int64_t* shapes, int ndim,
                 const char* layout, const cudaStream_t* stream, unsigned flags) {
  feed_attached(handle, name, device, stream, flags, [&](daliTensorList_h list, int size) {
    check(daliTensorListAttachBuffer(list, size, ndim, shapes, dtype, layout,
                                     const_cast<void*>(data), nullptr, {}));
  });
}

void feed_scattered(daliPipelineHandle* handle, const char* name, const device_type_t& device,
                    const void* const* data, daliDataType_t dtype, const int64_t* shapes,
                    int64_t ndim, const char* layout, const cudaStream_t* stream, unsigned flags) {
  feed_attached(handle, name, device, stream, flags, [&](daliTensorList_h list, int size) {
    checked([&] {
      require(ndim >= 0 && ndim <= kMaxRank, "`ndim` must be from 0 to {}, got {}", kMaxRank, ndim);
      array_of(data, size, "samples");
      array_of(shapes, size * ndim, "shapes");
    });
    const auto rank = static_cast<int>(ndim);
    std::vector<daliTensorDesc_t> samples(size);
    for (int i = 0; i < size; i++) {
      samples[i] = {rank, shapes + i * ndim, dtype, layout, const_cast<void*>(data[i])};
    }
    check(daliTensorListAttachSamples(list, size, rank, dtype, layout, samples.data(), nullptr));
  });
}

}  // namespace

int daliGetNumExternalInput(daliPipelineHandle* pipeline) {
  int count = 0;
  check(daliPipelineGetInputCount(held(pipeline).pipeline, &count));
  return count;
}

const char* daliGetExternalInputName(daliPipelineHandle* pipeline, int input) {
  daliPipelineIODesc_t desc{};
  check(daliPipelineGetInputDescByIdx(held(pipeline).pipeline, &desc, input));
  return desc.name;
}

const char* daliGetExternalInputLayout(daliPipelineHandle* pipeline, const char* name) {
  const char* layout = input_desc(pipeline, name).layout;
  return layout == nullptr ? "" : layout;
}

dali_data_type_t daliGetExternalInputType(daliPipelineHandle* pipeline, const char* name) {
  return input_desc(pipeline, name).dtype;
}

int daliGetExternalInputNdim(daliPipelineHandle* pipeline, const char* name) {
  return input_desc(pipeline, name).ndim;
}

int daliInputFeedCount(daliPipelineHandle* pipeline, const char* name) {
  int count = 0;
  check(daliPipelineGetFeedCount(held(pipeline).pipeline, &count, name));
  return count;
}

void daliSetExternalInputBatchSize(daliPipelineHandle* pipeline, const char* name, int batch_size) {
  // Refused now, since feeding would read that many shapes.
  const int most = daliGetMaxBatchSize(pipeline);
  checked([&] {
    require(batch_size <= most, "a batch must have from 1 to {} samples, got {}", most, batch_size);
  });
  with_next_batch(pipeline, name, [&](DALIPipeline::NextBatch& next) {
    next.size = batch_size < 0 ? std::nullopt : std::optional(batch_size);
  });
}

void daliSetExternalInputDataId(daliPipelineHandle* pipeline, const char* name,
                                const char* data_id) {
  checked([&] { not_null(data_id, "data_id"); });
  with_next_batch(pipeline, name, [&](DALIPipeline::NextBatch& next) { next.data_id = data_id; });
}

void daliSetExternalInput(daliPipelineHandle* pipeline, const char* name, device_type_t device,
                          const void* data, dali_data_type_t dtype, const int64_t* shapes, int ndim,
                          const char* layout, unsigned flags) {
  feed_packed(pipeline, name, device, data, dtype, shapes, ndim, layout, nullptr, flags);
}

void daliSetExternalInputAsync(daliPipelineHandle* pipeline, const char* name, device_type_t device,
                               const void* data, dali_data_type_t dtype, const int64_t* shapes,
                               int ndim, const char* layout, cudaStream_t stream, unsigned flags) {
  feed_packed(pipeline, name, device, data, dtype, shapes, ndim, layout, &stream, flags);
}

void daliSetExternalInputTensors(daliPipelineHandle* pipeline, const char* name,
                                 device_type_t device, const void* const* samples,
                                 dali_data_type_t dtype, const int64_t* shapes, int64_t ndim,
                                 const char* layout, unsigned flags) {
  feed_scattered(pipeline, name, device, samples, dtype, shapes, ndim, layout, nullptr, flags);
}

void daliSetExternalInputTensorsAsync(daliPipelineHandle* pipeline, const char* name,
                                      device_type_t device, const void* const* samples,
                                      dali_data_type_t dtype, const int64_t* shapes, int64_t ndim,
                                      const char* layout, cudaStream_t stream, unsigned flags) {
  feed_scattered(pipeline, name, device, samples, dtype, shapes, ndim, layout, &stream, flags);
}
