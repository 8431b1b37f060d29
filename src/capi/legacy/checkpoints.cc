// The legacy checkpoint calls.
#include "capi/legacy/handle.h"
// The rest may come in any order.
#include <algorithm>

using namespace headrace::capi;
using namespace headrace::capi::legacy;

namespace {

daliCheckpointExternalBuffer_t lent(const daliExternalContextField& field) {
  return {field.data, field.data == nullptr ? 0 : field.size};
}

daliExternalContextField copy_for_client(const daliCheckpointExternalBuffer_t& buffer) {
  if (buffer.size == 0) return {};
  char* data = allocate_for_client<char>(buffer.size);
  std::copy_n(buffer.data, buffer.size, data);
  return {data, buffer.size};
}

}  // namespace

void daliGetSerializedCheckpoint(daliPipelineHandle* pipeline,
                                 const daliExternalContextCheckpoint* extra, char** bytes,
                                 size_t* size) {
  const daliPipeline_h own = held(pipeline).pipeline;
  checked([&] { not_null(bytes, "bytes"), not_null(size, "size"); });
  daliCheckpointExternalData_t data{};
  if (extra != nullptr) data = {lent(extra->pipeline_data), lent(extra->iterator_data)};

  daliCheckpoint_h checkpoint = nullptr;
  check(daliPipelineGetCheckpoint(own, &checkpoint, &data));
  const dali::c_api::CheckpointHandle owner(checkpoint);
  daliCheckpointExternalBuffer_t saved{};
  check(daliPipelineSerializeCheckpoint(own, checkpoint, &saved.data, &saved.size));
  *bytes = copy_for_client(saved).data;
  *size = saved.size;
}

void daliRestoreFromSerializedCheckpoint(daliPipelineHandle* pipeline, const char* bytes,
                                         size_t size, daliExternalContextCheckpoint* extra) {
  const daliPipeline_h own = held(pipeline).pipeline;
  daliCheckpoint_h checkpoint = nullptr;
  check(daliPipelineDeserializeCheckpoint(own, &checkpoint, bytes, size));
  const dali::c_api::CheckpointHandle owner(checkpoint);
  check(daliPipelineRestoreCheckpoint(own, checkpoint));
  if (extra == nullptr) return;

  daliCheckpointExternalData_t data{};
  check(daliCheckpointGetExternalData(checkpoint, &data));
  *extra = {copy_for_client(data.pipeline_data), copy_for_client(data.iterator_data)};
}

void daliDestroyExternalContextCheckpoint(daliExternalContextCheckpoint* extra) {
  if (extra == nullptr) return;
  daliFree(extra->pipeline_data.data);
  daliFree(extra->iterator_data.data);
  *extra = {};
}
