#include "python/py_pipeline.h"

#include <algorithm>
#include <chrono>
#include <set>
#include <utility>

#include "python/interruptible.h"

namespace headrace::python {
namespace {

// Guarded by the GIL.
std::set<PyPipeline*>& live_pipelines() {
  static auto* const pipelines = new std::set<PyPipeline*>;
  return *pipelines;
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
  live_pipelines().insert(this);
}

PyPipeline::~PyPipeline() {
  live_pipelines().erase(this);
  const WithoutGil unlocked;
  pipeline_.reset();
}

Pipeline& PyPipeline::with_gil() {
  require(pipeline_ != nullptr, "the process is ending");
  return *pipeline_;
}

void PyPipeline::stop_all_at_exit() {
  Py_AtExit([] {
    for (PyPipeline* held : live_pipelines()) {
      // In a forked child, the holder may be a thread that stayed with the parent.
      const std::unique_lock lock(held->mutex_, std::chrono::seconds(1));
      if (lock.owns_lock()) held->pipeline_.reset();
    }
  });
}

}  // namespace headrace::python
