#include "python/py_pipeline.h"

#include <algorithm>
#include <chrono>
#include <set>
#include <utility>

#include "python/interruptible.h"

namespace headrace::python {
namespace {

struct LivePipelines {
  std::mutex mutex;
  std::set<PyPipeline*> all;
};

LivePipelines& live_pipelines() {
  static auto* const instance = new LivePipelines;
  return *instance;
}

bool names_gpu(const PipelineDef& def) {
  const auto on_gpu = [](const EdgeRef& edge) { return edge.device == Device::kGpu; };
  return std::ranges::any_of(def.outputs, on_gpu, &OutputSpec::edge) ||
         std::ranges::any_of(def.ops, [&](const OpSpec& op) {
           return op.backend != Backend::kCpu || std::ranges::any_of(op.inputs, on_gpu);
         });
}

std::unique_ptr<Pipeline> build(PipelineDef def, int num_captured) {
  if (!def.params.device_id && names_gpu(def)) {
    const WithoutGil unlocked;
    def.params.device_id = gpu::current_device();  // the caller's, not that thread's
  }
  return run_interruptibly([def = std::move(def), num_captured]() mutable {
    return std::make_unique<Pipeline>(std::move(def), num_captured);
  });
}

}  // namespace

PyPipeline::PyPipeline(PipelineDef def, int num_captured)
    : pipeline_(build(std::move(def), num_captured)) {
  const std::lock_guard lock(live_pipelines().mutex);
  live_pipelines().all.insert(this);
}

PyPipeline::~PyPipeline() {
  {
    const std::lock_guard lock(live_pipelines().mutex);
    live_pipelines().all.erase(this);
  }
  const WithoutGil unlocked;
  pipeline_.reset();
}

Pipeline& PyPipeline::with_gil() {
  require(pipeline_ != nullptr, "the process is ending");
  return *pipeline_;
}

void PyPipeline::stop_all_at_exit() {
  Py_AtExit([] {
    const std::lock_guard listing(live_pipelines().mutex);
    for (PyPipeline* held : live_pipelines().all) {
      // In a forked child, the holder may be a thread that stayed with the parent.
      const std::unique_lock lock(held->mutex_, std::chrono::seconds(1));
      if (lock.owns_lock()) held->pipeline_.reset();
    }
  });
}

}  // namespace headrace::python
