// The legacy calls that tell how much memory each operator's outputs have taken.
#include "capi/legacy/handle.h"
// The rest may come in any order.
#include <algorithm>
#include <vector>

#include "capi/held_pipeline.h"
#include "exec/profiling/profiler.h"
#include "graph/graph.h"

using namespace headrace;
using namespace headrace::capi;
using namespace headrace::capi::legacy;

namespace {

daliExecutorMetadata metadata_of(const Node& node, const Counters& counters) {
  const auto sizes = [&](int64_t EdgeCounters::*field) {
    auto* bytes = allocate_for_client<size_t>(node.outputs.size());
    std::ranges::transform(node.outputs, bytes, [&](int i) { return counters.edges[i].*field; });
    return bytes;
  };
  const char* prefix = node.backend() == Backend::kCpu   ? "CPU_"
                       : node.backend() == Backend::kGpu ? "GPU_"
                                                         : "MIXED_";
  const std::string name = prefix + node.spec.name;
  char* text = allocate_for_client<char>(name.size() + 1);
  std::copy_n(name.c_str(), name.size() + 1, text);
  return {text,
          node.outputs.size(),
          sizes(&EdgeCounters::largest_batch),
          sizes(&EdgeCounters::largest_sample),
          sizes(&EdgeCounters::largest_batch),
          sizes(&EdgeCounters::largest_sample)};
}

}  // namespace

void daliGetExecutorMetadata(daliPipelineHandle* pipeline, daliExecutorMetadata** operators,
                             size_t* count) {
  const DALIPipeline& legacy = held(pipeline);
  checked([&] {
    not_null(operators, "operators"), not_null(count, "count");
    const Pipeline& engine = legacy.pipeline.get()->engine();
    const Counters counters = engine.profiler()->total();
    *operators = allocate_for_client<daliExecutorMetadata>(engine.graph().nodes.size());
    *count = 0;
    for (const Node& node : engine.graph().nodes) {
      if (legacy.has_memory_stats && !node.is_inserted) {
        (*operators)[(*count)++] = metadata_of(node, counters);
      }
    }
  });
}

void daliFreeExecutorMetadata(daliExecutorMetadata* operators, size_t count) {
  for (size_t i = 0; operators != nullptr && i < count; i++) {
    daliExecutorMetadata& each = operators[i];
    daliFree(each.operator_name);
    for (size_t* sizes : {each.real_size, each.max_real_size, each.reserved, each.max_reserved}) {
      daliFree(sizes);
    }
  }
  daliFree(operators);
}
