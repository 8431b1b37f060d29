// The calls that make, describe, feed and run a pipeline.
#include <algorithm>
#include <iterator>
#include <string_view>

#include "capi/boundary.h"
#include "capi/held_batch.h"
#include "capi/held_pipeline.h"
#include "capi/placement.h"
#include "graph/serialization/serialization.h"
#include "headrace/headrace.h"

using namespace headrace;
using namespace headrace::capi;

namespace {

daliPipelineIODesc_t describe(const std::string& name, Device device, std::optional<DType> dtype,
                              std::optional<int> rank, const char* layout) {
  daliPipelineIODesc_t desc{};
  desc.name = name.c_str();
  desc.device = storage_of(device);
  desc.dtype_present = dtype.has_value();
  desc.ndim_present = rank.has_value();
  desc.dtype = static_cast<daliDataType_t>(dtype.value_or(DType::kNone));
  desc.ndim = rank.value_or(-1);
  desc.layout = layout;
  return desc;
}

daliPipelineIODesc_t describe(const InputDescription& input) {
  return describe(input.name, input.device, input.dtype, input.rank,
                  input.layout ? input.layout->c_str() : nullptr);
}

headraceReaderDesc_t describe(const std::pair<const std::string, ReaderMeta>& reader) {
  const auto& [name, meta] = reader;
  return {name.c_str(),  meta.epoch_size,     meta.epoch_size_padded, meta.num_shards,
          meta.shard_id, meta.pad_last_batch, meta.stick_to_shard};
}

const InputDescription& input_named(const BuiltPipeline& pipeline, const char* name) {
  const std::string_view wanted = not_null(name, "name");
  for (const InputDescription& input : pipeline.inputs) {
    if (input.name == wanted) return input;
  }
  std::string known;
  for (const InputDescription& input : pipeline.inputs)
    known += fmt::format("{}\"{}\"", known.empty() ? "" : ", ", input.name);
  fail(ErrorKind::kKey, "the pipeline has no input \"{}\"; it has {}", wanted,
       known.empty() ? "none" : known);
}

std::optional<bool> shares(int flags) {
  constexpr int kKnown =
      DALI_FEED_INPUT_SYNC | DALI_FEED_INPUT_COPY_MASK | DALI_FEED_INPUT_USE_COPY_KERNEL;
  if ((flags & ~kKnown) != 0) fail(ErrorKind::kValue, "unknown feed flags {:#x}", flags);
  const int copying = flags & DALI_FEED_INPUT_COPY_MASK;
  if (copying == DALI_FEED_INPUT_COPY_MASK) {
    fail(ErrorKind::kValue,
         "DALI_FEED_INPUT_FORCE_COPY and DALI_FEED_INPUT_NO_COPY exclude each other");
  }
  return copying == 0 ? std::nullopt : std::optional(copying == DALI_FEED_INPUT_NO_COPY);
}

// Returns the stream on which GPU data is ready. Host data is ready on return, as workers read it.
gpu::Stream await_producers(HeldBatch& batch, std::optional<gpu::Stream> stream) {
  const Place place = batch.list().place;
  if (place.on_gpu()) {
    const gpu::Stream producer = stream.value_or(batch.order().stream().value_or(nullptr));
    batch.order().make_wait(producer);
    return producer;
  }
  batch.order().make_wait(std::nullopt);
  // Any host memory may have been pinned, and be the target of a copy that is still queued.
  if (stream && gpu::device_count() > 0) StreamOrder(place, stream).make_wait(std::nullopt);
  return nullptr;
}

void schedule(daliPipeline_h pipeline, int count) {
  Pipeline& engine = object_of(pipeline).engine_to_run();
  pipeline->built().has_begun = true;
  for (int i = 0; i < count; i++) engine.schedule();
}

}  // namespace

daliResult_t daliPipelineCreate(daliPipeline_h* out, const daliPipelineParams_t* params) {
  return guarded_new(out, [&] { return new _DALIPipeline({}, *not_null(params, "params")); });
}

daliResult_t daliPipelineDeserialize(daliPipeline_h* out, const void* bytes, size_t size,
                                     const daliPipelineParams_t* overrides) {
  return guarded_new(out, [&] {
    not_null(overrides, "overrides");
    return new _DALIPipeline(
        parse_pipeline({static_cast<const char*>(not_null(bytes, "bytes")), size}), *overrides);
  });
}

daliResult_t daliPipelineDestroy(daliPipeline_h pipeline) {
  return guarded([&] { delete &object_of(pipeline); });
}

daliResult_t daliPipelineBuild(daliPipeline_h pipeline) {
  return guarded([&] { object_of(pipeline).build(); });
}

daliResult_t headracePipelineSetParams(daliPipeline_h pipeline,
                                       const daliPipelineParams_t* params) {
  return guarded([&] { object_of(pipeline).set_params(*not_null(params, "params")); });
}

daliResult_t headracePipelineGetParams(daliPipeline_h pipeline, daliPipelineParams_t* out) {
  return guarded([&] {
    const PipelineParams own = object_of(pipeline).params();
    daliPipelineParams_t& params = *not_null(out, "params") = {};
    DALI_SET_PARAM(params, max_batch_size, own.max_batch_size);
    DALI_SET_PARAM(params, num_threads, own.num_threads);
    if (own.device_id) DALI_SET_PARAM(params, device_id, *own.device_id);
    if (own.seed) DALI_SET_PARAM(params, seed, *own.seed);
    DALI_SET_PARAM(params, exec_type, static_cast<daliExecType_t>(own.executor_type & INT32_MAX));
    DALI_SET_PARAM(params, prefetch_queue_depths,
                   daliPrefetchQueueSizes_t{own.prefetch_depth, own.prefetch_depth});
    DALI_SET_PARAM(params, enable_checkpointing, own.enable_checkpointing);
  });
}

daliResult_t daliPipelineGetOutputCount(daliPipeline_h pipeline, int* count) {
  return guarded([&] { *not_null(count, "count") = std::ssize(object_of(pipeline).outputs()); });
}

daliResult_t daliPipelineGetOutputDesc(daliPipeline_h pipeline, daliPipelineIODesc_t* desc,
                                       int index) {
  return guarded([&] {
    const OutputSpec& output = item_at(object_of(pipeline).outputs(), index, "output");
    // HEADRACE_DEVICE=cpu takes effect in the build.
    const bool is_all_cpu = pipeline->is_built() && !pipeline->engine().params().device_id;
    const std::string& name = output.name.empty() ? output.edge.name : output.name;
    *not_null(desc, "desc") =
        describe(name, is_all_cpu ? Device::kCpu : output.edge.device, output.dtype, output.rank,
                 output.layout ? output.layout->c_str() : "");
  });
}

daliResult_t daliPipelineGetInputCount(daliPipeline_h pipeline, int* count) {
  return guarded(
      [&] { *not_null(count, "count") = std::ssize(object_of(pipeline).built().inputs); });
}

daliResult_t daliPipelineGetInputDescByIdx(daliPipeline_h pipeline, daliPipelineIODesc_t* desc,
                                           int index) {
  return guarded([&] {
    *not_null(desc, "desc") = describe(item_at(object_of(pipeline).built().inputs, index, "input"));
  });
}

daliResult_t daliPipelineGetInputDesc(daliPipeline_h pipeline, daliPipelineIODesc_t* desc,
                                      const char* name) {
  return guarded(
      [&] { *not_null(desc, "desc") = describe(input_named(object_of(pipeline).built(), name)); });
}

daliResult_t headracePipelineGetReaderCount(daliPipeline_h pipeline, int* count) {
  return guarded(
      [&] { *not_null(count, "count") = std::ssize(object_of(pipeline).built().readers); });
}

daliResult_t headracePipelineGetReaderDescByIdx(daliPipeline_h pipeline, headraceReaderDesc_t* desc,
                                                int index) {
  return guarded([&] {
    *not_null(desc, "desc") =
        describe(item_at(object_of(pipeline).built().readers, index, "reader"));
  });
}

daliResult_t headracePipelineGetReaderDesc(daliPipeline_h pipeline, headraceReaderDesc_t* desc,
                                           const char* name) {
  return guarded([&] {
    const auto& readers = object_of(pipeline).built().readers;
    const auto found = readers.find(not_null(name, "name"));
    if (found == readers.end()) fail(ErrorKind::kKey, "the pipeline has no reader \"{}\"", name);
    *not_null(desc, "desc") = describe(*found);
  });
}

daliResult_t daliPipelineFeedInput(daliPipeline_h pipeline, const char* name,
                                   daliTensorList_h batch, const char* data_id,
                                   daliFeedInputFlags_t flags, const cudaStream_t* stream) {
  return guarded([&] {
    const _DALIPipeline& held = object_of(pipeline);
    HeldBatch& data = object_of(batch);
    not_null(name, "name");
    FeedOptions options{.share = shares(flags)};
    if (!held.is_built())
      fail(ErrorKind::kKey, "the pipeline has no input \"{}\" until daliPipelineBuild is called",
           name);

    const InputDescription& input = input_named(held.built(), name);
    if (data_id != nullptr) options.data_id = data_id;
    options.stream = await_producers(data, optional_stream(stream));
    held.engine().feed(input.name, data.list(), options);
  });
}

daliResult_t daliPipelineRun(daliPipeline_h pipeline) {
  return guarded([&] { schedule(pipeline, 1); });
}

daliResult_t daliPipelinePrefetch(daliPipeline_h pipeline) {
  return guarded([&] { schedule(pipeline, object_of(pipeline).engine().params().prefetch_depth); });
}

daliResult_t daliPipelineGetFeedCount(daliPipeline_h pipeline, int* count, const char* name) {
  return guarded([&] {
    const BuiltPipeline& built = object_of(pipeline).built();
    input_named(built, name);
    *not_null(count, "count") = built.engine.params().prefetch_depth;
  });
}
