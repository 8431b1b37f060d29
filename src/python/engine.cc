#include "python/engine.h"

#include <algorithm>
#include <chrono>
#include <future>
#include <set>
#include <thread>
#include <utility>

namespace headrace::python {
namespace {

// Guarded by the GIL.
std::set<Engine*>& live_engines() {
  static auto* const engines = new std::set<Engine*>;
  return *engines;
}

bool names_gpu(const PipelineDef& def) {
  const auto on_gpu = [](const EdgeRef& edge) { return edge.device == Device::kGpu; };
  return std::ranges::any_of(def.outputs, on_gpu, &OutputSpec::edge) ||
         std::ranges::any_of(def.ops, [&](const OpSpec& op) {
           return op.backend != Backend::kCpu || std::ranges::any_of(op.inputs, on_gpu);
         });
}

// Building lists files, which never returns on a dead mount, so it gets a thread that Ctrl-C can
// leave behind.
std::unique_ptr<Pipeline> build(PipelineDef def) {
  if (!def.params.device_id && names_gpu(def)) {
    const WithoutGil unlocked;
    def.params.device_id = gpu::current_device();  // the caller's, not that thread's
  }
  std::packaged_task<std::unique_ptr<Pipeline>()> task(
      [def = std::move(def)]() mutable { return std::make_unique<Pipeline>(std::move(def)); });
  auto built = task.get_future();
  std::thread builder(std::move(task));
  const auto is_done = [&built] {
    const WithoutGil unlocked;
    return built.wait_for(std::chrono::milliseconds(50)) == std::future_status::ready;
  };
  while (!is_done()) {
    if (PyErr_CheckSignals() != 0) {
      builder.detach();
      nanobind::raise_python_error();
    }
  }
  builder.join();
  return built.get();
}

}  // namespace

Engine::Engine(PipelineDef def) : pipeline_(build(std::move(def))) { live_engines().insert(this); }

Engine::~Engine() {
  live_engines().erase(this);
  const WithoutGil unlocked;
  pipeline_.reset();
}

Pipeline& Engine::direct() {
  require(pipeline_ != nullptr, "the process is ending");
  return *pipeline_;
}

void Engine::stop_all_at_exit() {
  Py_AtExit([] {
    for (Engine* engine : live_engines()) {
      // In a forked child, the holder may be a thread that stayed with the parent.
      const std::unique_lock lock(engine->mutex_, std::chrono::seconds(1));
      if (lock.owns_lock()) engine->pipeline_.reset();
    }
  });
}

}  // namespace headrace::python
