// A pipeline's definition while a native client adds to it.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "graph/builder.h"
#include "graph/pipeline_def.h"

namespace headrace {

// Checks each operator as it comes. A method that throws has changed nothing.
class Definition {
 public:
  explicit Definition(PipelineDef start);

  // A spec that lists no outputs is a user's call: its outputs are named, and its inputs placed.
  // One with no name gets one, and one with no seed group gets its own.
  const OpSpec& add(OpSpec spec);

  void set_outputs(std::vector<OutputSpec> outputs) { def_.outputs = std::move(outputs); }
  PipelineParams& params() { return def_.params; }
  const PipelineDef& get() const { return def_; }

 private:
  void complete(OpSpec& spec);
  void check_names(const OpSpec& spec) const;
  void note_names(const OpSpec& spec);

  PipelineDef def_;
  Builder builder_{"c"};
  std::set<std::string> operators_, edges_;
};

}  // namespace headrace
