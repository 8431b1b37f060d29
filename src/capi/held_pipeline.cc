#include "capi/held_pipeline.h"

#include <algorithm>
#include <set>
#include <utility>

#include "capi/boundary.h"
#include "graph/checks.h"
#include "graph/serialization/serialization.h"

using namespace headrace;
using namespace headrace::capi;

namespace {

std::mutex live_mutex;

// Never destroyed: a client may destroy pipelines in its own static destructors.
std::set<BuiltPipeline*>& live_pipelines() {
  static auto& pipelines = *new std::set<BuiltPipeline*>;
  return pipelines;
}

int depth_of(const daliPrefetchQueueSizes_t& depths, int executor_type) {
  if (depths.cpu != depths.gpu && (executor_type & DALI_EXEC_IS_SEPARATED) == 0) {
    fail(ErrorKind::kValue,
         "`prefetch_queue_depths` must be equal without DALI_EXEC_IS_SEPARATED, got {} and {}",
         depths.cpu, depths.gpu);
  }
  const auto [smaller, larger] = std::minmax(depths.cpu, depths.gpu);
  return smaller < 1 ? smaller : larger;  // check_params refuses the former
}

void apply(const daliPipelineParams_t& given, PipelineParams& params) {
  if (given.max_batch_size_present) params.max_batch_size = given.max_batch_size;
  if (given.num_threads_present) params.num_threads = given.num_threads;
  if (given.device_id_present) params.device_id = given.device_id;
  if (params.device_id.value_or(0) < 0) params.device_id.reset();
  if (given.seed_present) params.seed = given.seed;
  if (params.seed == -1) params.seed.reset();
  if (given.exec_type_present) params.executor_type = given.exec_type;
  if (given.exec_flags_present)
    params.set_affinity = (given.exec_flags & DALI_EXEC_FLAGS_SET_AFFINITY) != 0;
  if (given.prefetch_queue_depths_present)
    params.prefetch_depth = depth_of(given.prefetch_queue_depths, params.executor_type);
  if (given.enable_checkpointing_present)
    params.enable_checkpointing = is_true(given.enable_checkpointing);
}

void check_executor_type(int type) {
  const bool is_staged =
      (type & DALI_EXEC_IS_PIPELINED) != 0 && type > 0 && type < DALI_EXEC_IS_DYNAMIC;
  require(type == DALI_EXEC_SIMPLE || type == DALI_EXEC_DYNAMIC || is_staged,
          "`exec_type` {} names no executor; use DALI_EXEC_DYNAMIC", type);
}

}  // namespace

BuiltPipeline::BuiltPipeline(const PipelineDef& def)
    : engine(def), inputs(engine.inputs()), readers(engine.readers()) {
  const std::lock_guard lock(live_mutex);
  live_pipelines().insert(this);
}

BuiltPipeline::~BuiltPipeline() {
  const std::lock_guard lock(live_mutex);
  live_pipelines().erase(this);
}

void BuiltPipeline::trim_all() {
  const std::lock_guard lock(live_mutex);
  for (BuiltPipeline* pipeline : live_pipelines()) pipeline->engine.release_unused_memory();
}

_DALIPipeline::_DALIPipeline(PipelineDef def, const daliPipelineParams_t& overrides)
    : definition_(std::move(def)) {
  set_params(overrides);
}

void _DALIPipeline::set_params(const daliPipelineParams_t& overrides) {
  define([&](Definition& definition) {
    PipelineParams params = definition.params();
    apply(overrides, params);
    check_params(params);
    definition.params() = params;
  });
}

PipelineParams _DALIPipeline::params() {
  const std::lock_guard lock(mutex_);
  return is_built_ ? built_->engine.params() : definition_.params();
}

const std::string& _DALIPipeline::serialize() {
  const std::lock_guard lock(mutex_);
  return serialized_ = serialize_pipeline(definition_.get());
}

void _DALIPipeline::build() {
  const std::lock_guard lock(mutex_);
  require(!is_built_, "the pipeline is built already");
  check_executor_type(definition_.params().executor_type);
  built_ = std::make_shared<BuiltPipeline>(definition_.get());
  is_built_ = true;
}

BuiltPipeline& _DALIPipeline::built() const {
  require(is_built_, "the pipeline is not built yet; call daliPipelineBuild first");
  return *built_;
}

Pipeline& _DALIPipeline::engine_to_run() const {
  require(!built().has_loader,
          "a loader runs this pipeline; take the batches and the state from that");
  return built_->engine;
}

std::shared_ptr<BuiltPipeline> _DALIPipeline::share() const {
  built();
  return built_;
}
