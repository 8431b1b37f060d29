// What a pipeline handle stands for: a definition and, after the build, the pipeline that runs it.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "core/error.h"
#include "dali/dali.h"
#include "exec/pipeline.h"
#include "graph/definition.h"

namespace headrace::capi {

// The descriptions are kept, since clients hold pointers to their text.
struct BuiltPipeline {
  explicit BuiltPipeline(const PipelineDef& def);
  ~BuiltPipeline();

  // Has every one in the process free its idle memory.
  static void trim_all();

  Pipeline engine;
  const std::vector<InputDescription> inputs;
  const std::map<std::string, ReaderMeta> readers;
  std::atomic<bool> has_loader = false;
  std::atomic<bool> has_begun = false;  // the client has run or restored it, so no loader can
};

}  // namespace headrace::capi

// Safe on any thread.
struct _DALIPipeline {
 public:
  static constexpr const char* kName = "pipeline";

  _DALIPipeline(headrace::PipelineDef def, const daliPipelineParams_t& overrides);

  const std::vector<headrace::OutputSpec>& outputs() const { return definition_.get().outputs; }
  headrace::PipelineParams params();  // as built, once it is

  void set_params(const daliPipelineParams_t& overrides);

  // Calls `edit(Definition&)`. Throws after `build`.
  template <class Edit>
  void define(Edit edit) {
    const std::lock_guard lock(mutex_);
    headrace::require(!is_built_, "the pipeline is built, so its definition cannot change");
    edit(definition_);
  }

  const std::string& serialize();  // lasts until the next call

  void build();
  bool is_built() const { return is_built_; }
  headrace::capi::BuiltPipeline& built() const;  // throws before `build`
  headrace::Pipeline& engine() const { return built().engine; }
  headrace::Pipeline& engine_to_run() const;                     // throws if a loader runs it
  std::shared_ptr<headrace::capi::BuiltPipeline> share() const;  // throws before `build`

  std::vector<daliIODesc_t> newest_outputs;  // of the operator that was added last

 private:
  std::mutex mutex_;
  headrace::Definition definition_;
  std::string serialized_;
  std::shared_ptr<headrace::capi::BuiltPipeline> built_;
  std::atomic<bool> is_built_ = false;
};
