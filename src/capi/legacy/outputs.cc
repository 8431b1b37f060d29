// The legacy calls that pop outputs, describe them and copy them.
#include "capi/legacy/handle.h"
// The rest may come in any order.
#include <algorithm>

#include "capi/held_batch.h"
#include "capi/placement.h"

using namespace headrace;
using namespace headrace::capi;
using namespace headrace::capi::legacy;

namespace {

daliPipelineOutputs_h current_outputs(daliPipelineHandle* handle) {
  const daliPipelineOutputs_h outputs = held(handle).outputs;
  checked([&] { require(outputs != nullptr, "there are no outputs; call daliOutput first"); });
  return outputs;
}

// The current outputs keep it alive.
HeldBatch& batch_at(daliPipelineHandle* handle, int output) {
  daliTensorList_h list = nullptr;
  check(daliPipelineOutputsGet(current_outputs(handle), &list, output));
  list->drop_reference();
  return *list;
}

int64_t* shape_for_client(const HeldBatch& batch, int sample, bool has_batch_size) {
  daliTensorDesc_t desc{};
  checked([&] { desc = batch.describe(sample); });
  auto* shape = allocate_for_client<int64_t>(desc.ndim + 2);
  shape[0] = batch.list().size();
  *std::copy_n(desc.shape, desc.ndim, shape + has_batch_size) = 0;
  return shape;
}

// `copy(place, synchronize)` is given where `sample`, any one of the destinations, lies.
template <class Copy>
void copy_to_client(const void* sample, const device_type_t& device, unsigned flags, Copy copy) {
  check_flags(flags);
  const daliStorageDevice_t storage = storage_for(device);
  const bool to_gpu = storage == DALI_STORAGE_GPU;
  if (sample == nullptr) return;
  checked([&] {
    const daliBufferPlacement_t placement{storage, to_gpu ? gpu::device_of(sample) : 0, false};
    copy(place_of(placement), (flags & DALI_ext_force_sync) != 0);
  });
}

}  // namespace

void daliOutputRelease(daliPipelineHandle* pipeline) { held(pipeline).outputs.reset(); }

void daliOutput(daliPipelineHandle* pipeline) {
  daliOutputRelease(pipeline);
  daliPipelineOutputs_h outputs = nullptr;
  check(daliPipelinePopOutputs((*pipeline)->pipeline, &outputs));
  (*pipeline)->outputs.reset(outputs);
}

// No call reaches the earlier outputs, so there is nothing to keep them for.
void daliShareOutput(daliPipelineHandle* pipeline) { daliOutput(pipeline); }

dali_data_type_t daliTypeAt(daliPipelineHandle* pipeline, int output) {
  return static_cast<dali_data_type_t>(batch_at(pipeline, output).list().dtype);
}

size_t daliNumTensors(daliPipelineHandle* pipeline, int output) {
  return batch_at(pipeline, output).list().size();
}

size_t daliNumElements(daliPipelineHandle* pipeline, int output) {
  size_t count = 0;
  for (const Tensor& sample : batch_at(pipeline, output).list().samples) {
    count += sample.shape.volume();
  }
  return count;
}

size_t daliTensorSize(daliPipelineHandle* pipeline, int output) {
  return batch_at(pipeline, output).list().bytes();
}

size_t daliMaxDimTensors(daliPipelineHandle* pipeline, int output) {
  return batch_at(pipeline, output).list().rank;
}

int64_t daliOutputHasUniformShape(daliPipelineHandle* pipeline, int output) {
  return batch_at(pipeline, output).list().is_uniform();
}

int64_t* daliShapeAt(daliPipelineHandle* pipeline, int output) {
  return shape_for_client(batch_at(pipeline, output), 0, true);
}

int64_t* daliShapeAtSample(daliPipelineHandle* pipeline, int output, int sample) {
  return shape_for_client(batch_at(pipeline, output), sample, false);
}

const char* daliGetOperatorTrace(daliPipelineHandle* pipeline, const char* operator_name,
                                 const char* trace_name) {
  const char* value = nullptr;
  if (const daliPipelineOutputs_h outputs = held(pipeline).outputs) {
    check(daliPipelineOutputsGetTrace(outputs, &value, operator_name, trace_name));
  }
  return value;
}

int daliHasOperatorTrace(daliPipelineHandle* pipeline, const char* operator_name,
                         const char* trace_name) {
  return daliGetOperatorTrace(pipeline, operator_name, trace_name) != nullptr;
}

void daliOutputCopy(daliPipelineHandle* pipeline, void* to, int output, device_type_t device,
                    cudaStream_t stream, unsigned flags) {
  HeldBatch& batch = batch_at(pipeline, output);
  const bool has_data = batch.list().bytes() > 0;
  if (has_data) checked([&] { not_null(to, "to"); });
  copy_to_client(has_data ? to : nullptr, device, flags, [&](Place place, bool synchronize) {
    batch.copy_out(to, place, stream, synchronize);
  });
}

void daliOutputCopySamples(daliPipelineHandle* pipeline, void** to, int output,
                           device_type_t device, cudaStream_t stream, unsigned flags) {
  HeldBatch& batch = batch_at(pipeline, output);
  checked([&] { array_of(to, batch.list().size(), "to"); });
  const void* any = nullptr;
  for (int i = 0; i < batch.list().size() && any == nullptr; i++) {
    if (batch.list().samples[i].bytes() > 0) any = to[i];
  }
  copy_to_client(any, device, flags, [&](Place place, bool synchronize) {
    batch.scatter_out(to, place, stream, synchronize);
  });
}

void daliCopyTensorNTo(daliPipelineHandle* pipeline, void* to, int output, device_type_t device,
                       cudaStream_t stream, int non_blocking) {
  daliOutputCopy(pipeline, to, output, device, stream,
                 non_blocking != 0 ? DALI_ext_default : DALI_ext_force_sync);
}

void daliCopyTensorListNTo(daliPipelineHandle* pipeline, void* to, int output, device_type_t device,
                           cudaStream_t stream, int non_blocking) {
  daliCopyTensorNTo(pipeline, to, output, device, stream, non_blocking);
}
