// The legacy calls that make, describe and run a pipeline.
#include "capi/legacy/handle.h"
// The rest may come in any order.
#include <memory>
#include <utility>

#include "capi/held_pipeline.h"
#include "core/warning.h"
#include "graph/graph.h"
#include "headrace/headrace.h"

using namespace headrace;
using namespace headrace::capi;
using namespace headrace::capi::legacy;

namespace {

DALIPipeline& create(daliPipelineHandle* out, const char* bytes, int size,
                     const daliPipelineParams_t& overrides) {
  checked([&] {
    *not_null(out, "out") = nullptr;
    array_of(bytes, size, "bytes");
  });
  daliPipeline_h pipeline = nullptr;
  auto made = std::make_unique<DALIPipeline>();
  check(daliPipelineDeserialize(&pipeline, bytes, size, &overrides));
  made->pipeline.reset(pipeline);
  check(daliPipelineBuild(pipeline));
  check(headracePipelineGetParams(pipeline, &made->params));
  made->depths = overrides.prefetch_queue_depths;
  return *(*out = made.release());
}

daliPipelineIODesc_t output_desc(daliPipelineHandle* handle, int output) {
  daliPipelineIODesc_t desc{};
  check(daliPipelineGetOutputDesc(held(handle).pipeline, &desc, output));
  return desc;
}

daliBackend_t backend_named(const Graph& graph, std::string_view name) {
  for (const Node& node : graph.nodes) {
    if (node.is_inserted || node.spec.name != name) continue;
    if (node.backend() == Backend::kMixed) return DALI_BACKEND_MIXED;
    return node.backend() == Backend::kGpu ? DALI_BACKEND_GPU : DALI_BACKEND_CPU;
  }
  fail(ErrorKind::kKey, "the pipeline runs no operator \"{}\"", name);
}

}  // namespace

void daliCreatePipeline(daliPipelineHandle* out, const char* bytes, int size, int max_batch_size,
                        int num_threads, int device_id, int separated, int prefetch_depth,
                        int cpu_depth, int gpu_depth, int enable_memory_stats) {
  daliCreatePipeline2(out, bytes, size, max_batch_size, num_threads, device_id, 1, 1, separated,
                      prefetch_depth, cpu_depth, gpu_depth, enable_memory_stats);
}

void daliCreatePipeline2(daliPipelineHandle* out, const char* bytes, int size, int max_batch_size,
                         int num_threads, int device_id, int pipelined, int asynchronous,
                         int separated, int prefetch_depth, int cpu_depth, int gpu_depth,
                         int enable_memory_stats) {
  dali_exec_flags_t flags = DALI_EXEC_SIMPLE;
  if (pipelined != 0) flags = flags | DALI_EXEC_IS_PIPELINED;
  if (asynchronous != 0) flags = flags | DALI_EXEC_ASYNC_PIPELINED;
  if (separated != 0) flags = flags | DALI_EXEC_IS_SEPARATED;
  daliCreatePipeline3(out, bytes, size, max_batch_size, num_threads, device_id, flags,
                      prefetch_depth, cpu_depth, gpu_depth, enable_memory_stats);
}

void daliCreatePipeline3(daliPipelineHandle* out, const char* bytes, int size, int max_batch_size,
                         int num_threads, int device_id, dali_exec_flags_t flags,
                         int prefetch_depth, int cpu_depth, int gpu_depth,
                         int enable_memory_stats) {
  daliPipelineParams_t params{};
  if (max_batch_size >= 0) DALI_SET_PARAM(params, max_batch_size, max_batch_size);
  if (num_threads >= 0) DALI_SET_PARAM(params, num_threads, num_threads);
  if (device_id >= 0) DALI_SET_PARAM(params, device_id, device_id);
  DALI_SET_PARAM(params, exec_type, flags);
  if ((flags & DALI_EXEC_IS_SEPARATED) == 0) cpu_depth = gpu_depth = prefetch_depth;
  DALI_SET_PARAM(params, prefetch_queue_depths, daliPrefetchQueueSizes_t{cpu_depth, gpu_depth});
  create(out, bytes, size, params).has_memory_stats = enable_memory_stats != 0;
}

void daliDeserializeDefault(daliPipelineHandle* out, const char* bytes, int size) {
  daliPipelineParams_t params{};
  DALI_SET_PARAM(params, prefetch_queue_depths, daliPrefetchQueueSizes_t{2, 2});
  create(out, bytes, size, params);
}

int daliIsDeserializable(const char* bytes, int size) {
  return size >= 0 && headraceIsSavedPipeline(bytes, size) ? 0 : 1;
}

void daliDeletePipeline(daliPipelineHandle* pipeline) {
  if (pipeline != nullptr) delete std::exchange(*pipeline, nullptr);
}

int daliGetMaxBatchSize(daliPipelineHandle* pipeline) {
  return held(pipeline).params.max_batch_size;
}

dali_backend_t daliGetOperatorBackend(daliPipelineHandle* pipeline, const char* name) {
  const _DALIPipeline& built = *held(pipeline).pipeline.get();
  daliBackend_t backend{};
  checked([&] { backend = backend_named(built.engine().graph(), not_null(name, "name")); });
  return backend;
}

unsigned daliGetNumOutput(daliPipelineHandle* pipeline) {
  int count = 0;
  check(daliPipelineGetOutputCount(held(pipeline).pipeline, &count));
  return count;
}

const char* daliGetOutputName(daliPipelineHandle* pipeline, int output) {
  return output_desc(pipeline, output).name;
}

device_type_t daliGetOutputDevice(daliPipelineHandle* pipeline, int output) {
  return output_desc(pipeline, output).device == DALI_STORAGE_GPU ? GPU : CPU;
}

size_t daliGetDeclaredOutputNdim(daliPipelineHandle* pipeline, int output) {
  return output_desc(pipeline, output).ndim;
}

dali_data_type_t daliGetDeclaredOutputDtype(daliPipelineHandle* pipeline, int output) {
  return output_desc(pipeline, output).dtype;
}

void daliGetReaderMetadata(daliPipelineHandle* pipeline, const char* name,
                           daliReaderMetadata* meta) {
  headraceReaderDesc_t reader{};
  checked([&] { *not_null(meta, "meta") = {-1, -1, -1, -1, -1, -1}; });
  const daliResult_t result = headracePipelineGetReaderDesc(held(pipeline).pipeline, &reader, name);
  if (result == DALI_ERROR_INVALID_KEY) return;
  check(result);
  *meta = {reader.epoch_size, reader.epoch_size_padded, reader.num_shards,
           reader.shard_id,   reader.pad_last_batch,    reader.stick_to_shard};
}

void daliRun(daliPipelineHandle* pipeline) { check(daliPipelineRun(held(pipeline).pipeline)); }

void daliPrefetch(daliPipelineHandle* pipeline) {
  check(daliPipelinePrefetch(held(pipeline).pipeline));
}

void daliPrefetchUniform(daliPipelineHandle* pipeline, int depth) {
  daliPrefetchSeparate(pipeline, depth, depth);
}

void daliPrefetchSeparate(daliPipelineHandle* pipeline, int cpu_depth, int gpu_depth) {
  const auto [cpu, gpu] = held(pipeline).depths;
  if (cpu_depth != cpu || gpu_depth != gpu) {
    warn(fmt::format("prefetching uses the pipeline's own depths, {} and {}, and not {} and {}",
                     cpu, gpu, cpu_depth, gpu_depth));
  }
  daliPrefetch(pipeline);
}
