// What a pipeline handle stands for: a definition and, after the build, the pipeline that runs it.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "dali/dali.h"
#include "exec/pipeline.h"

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
};

}  // namespace headrace::capi

// Safe on any thread.
struct _DALIPipeline {
 public:
  static constexpr const char* kName = "pipeline";

  _DALIPipeline(headrace::PipelineDef def, const daliPipelineParams_t& overrides);

  const std::vector<headrace::OutputSpec>& outputs() const { return def_.outputs; }

  void build();
  bool is_built() const { return is_built_; }
  headrace::capi::BuiltPipeline& built() const;  // throws before `build`
  headrace::Pipeline& engine() const { return built().engine; }

 private:
  headrace::PipelineDef def_;
  std::mutex build_mutex_;
  std::unique_ptr<headrace::capi::BuiltPipeline> built_;
  std::atomic<bool> is_built_ = false;
};
