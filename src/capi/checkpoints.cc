// The checkpoint calls.
#include <string>
#include <utility>

#include "capi/boundary.h"
#include "capi/held_pipeline.h"
#include "exec/checkpoint/checkpoint.h"
#include "headrace/headrace.h"
#include "io/fs/about_file.h"
#include "io/fs/atomic_write.h"
#include "io/fs/file_system.h"

using namespace headrace;
using namespace headrace::capi;

// Never changes, and so is safe on any thread.
struct _DALICheckpoint {
  static constexpr const char* kName = "checkpoint";

  explicit _DALICheckpoint(Checkpoint taken)
      : state(std::move(taken)), bytes(serialize_checkpoint(state)) {}

  const Checkpoint state;
  const std::string bytes;
};

namespace {

std::string copy_of(const daliCheckpointExternalBuffer_t& buffer, std::string_view name) {
  return buffer.size == 0 ? std::string() : std::string(not_null(buffer.data, name), buffer.size);
}

daliCheckpointExternalBuffer_t view_of(const std::string& bytes) {
  return {bytes.data(), bytes.size()};
}

}  // namespace

daliResult_t daliPipelineGetCheckpoint(daliPipeline_h pipeline, daliCheckpoint_h* out,
                                       const daliCheckpointExternalData_t* extra) {
  return guarded_new(out, [&] {
    Checkpoint state = object_of(pipeline).engine_to_run().checkpoint();
    if (extra != nullptr) {
      state.pipeline_data = copy_of(extra->pipeline_data, "pipeline_data.data");
      state.iterator_data = copy_of(extra->iterator_data, "iterator_data.data");
    }
    return new _DALICheckpoint(std::move(state));
  });
}

daliResult_t daliPipelineRestoreCheckpoint(daliPipeline_h pipeline, daliCheckpoint_h checkpoint) {
  return guarded([&] {
    const Checkpoint& state = object_of(checkpoint).state;
    object_of(pipeline).engine_to_run().restore(state);
    pipeline->built().has_begun = true;
  });
}

daliResult_t daliPipelineSerializeCheckpoint(daliPipeline_h pipeline, daliCheckpoint_h checkpoint,
                                             const char** bytes, size_t* size) {
  return guarded([&] {
    object_of(pipeline);
    const std::string& saved = object_of(checkpoint).bytes;
    not_null(size, "size");
    *not_null(bytes, "bytes") = saved.data();
    *size = saved.size();
  });
}

daliResult_t daliPipelineDeserializeCheckpoint(daliPipeline_h pipeline, daliCheckpoint_h* out,
                                               const char* bytes, size_t size) {
  return guarded_new(out, [&] {
    object_of(pipeline);
    return new _DALICheckpoint(parse_checkpoint({not_null(bytes, "bytes"), size}));
  });
}

daliResult_t daliCheckpointGetExternalData(daliCheckpoint_h checkpoint,
                                           daliCheckpointExternalData_t* extra) {
  return guarded([&] {
    const Checkpoint& state = object_of(checkpoint).state;
    *not_null(extra, "extra") = {view_of(state.pipeline_data), view_of(state.iterator_data)};
  });
}

daliResult_t daliCheckpointDestroy(daliCheckpoint_h checkpoint) {
  return guarded([&] { delete &object_of(checkpoint); });
}

daliResult_t headraceCheckpointSave(daliCheckpoint_h checkpoint, const char* path) {
  return guarded(
      [&] { io::write_file_atomically(not_null(path, "path"), object_of(checkpoint).bytes); });
}

daliResult_t headraceCheckpointLoad(daliCheckpoint_h* out, const char* path) {
  return guarded_new(out, [&] {
    const std::string bytes = io::read_all(*io::open_file(not_null(path, "path")));
    return new _DALICheckpoint(io::about_file(path, [&] { return parse_checkpoint(bytes); }));
  });
}
