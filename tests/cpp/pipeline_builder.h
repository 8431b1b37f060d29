// Writes pipelines by hand, for tests of the engine.
#pragma once

#include <gtest/gtest.h>

#include <chrono>
#include <cstring>
#include <string>
#include <vector>

#include "exec/pipeline.h"
#include "op/registry.h"

namespace headrace {

class PipelineBuilder {
 public:
  using Arguments = OpSpec::Arguments;

  explicit PipelineBuilder(int batch_size = 4, int threads = 2, int depth = 2) {
    def.params = {
        .max_batch_size = batch_size, .num_threads = threads, .seed = 1, .prefetch_depth = depth};
  }

  // Returns the first output, which has the operator's name; the second is "name[1]".
  EdgeRef add(const std::string& schema, const std::string& name, std::vector<EdgeRef> inputs = {},
              Arguments arguments = {}, Backend backend = Backend::kCpu) {
    OpSpec spec{schema, name, backend, std::move(inputs), {}, std::move(arguments)};
    for (int i = 0; i < registry::get(schema).num_outputs(spec); i++) {
      spec.outputs.push_back(
          {i == 0 ? name : fmt::format("{}[{}]", name, i), output_device(backend)});
    }
    return def.ops.emplace_back(std::move(spec)).outputs[0];
  }

  PipelineDef with_outputs(const std::vector<EdgeRef>& edges) const {
    PipelineDef result = def;
    for (const EdgeRef& edge : edges) result.outputs.push_back({edge});
    return result;
  }

  PipelineDef def;
};

inline Outputs pop(Pipeline& pipeline) { return pipeline.pop(std::chrono::minutes(1)).value(); }

inline Outputs run(Pipeline& pipeline) {
  pipeline.schedule();
  return pop(pipeline);
}

// A host batch of int64 scalars, and back.
inline TensorList numbers(const std::vector<int64_t>& values) {
  TensorList list = TensorList::allocate(Pool::for_this_thread(), std::vector<Shape>(values.size()),
                                         DType::kInt64, {});
  for (int i = 0; i < list.size(); i++) *list.samples[i].as<int64_t>() = values[i];
  return list;
}

inline std::vector<int64_t> values_of(const TensorList& list) {
  std::vector<int64_t> values(list.bytes() / sizeof(int64_t));
  list.copy_to(values.data(), Place::host());
  if (list.place.on_gpu()) gpu::synchronize(nullptr);
  return values;
}

template <class Call>
testing::AssertionResult fails_with(std::string_view text, Call call) {
  try {
    call();
  } catch (const Error& error) {
    if (std::string_view(error.what()).find(text) != std::string_view::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "the error was: " << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace headrace
