// Pipelines that are called like functions.
#include "exec/eager_pipeline.h"

#include <nanobind/stl/vector.h>

#include <algorithm>
#include <chrono>
#include <deque>
#include <memory>
#include <thread>
#include <utility>

#include "core/random.h"
#include "graph/graph.h"
#include "op/registry.h"
#include "python/bindings.h"
#include "python/interruptible.h"
#include "python/keep_alive.h"
#include "python/py_pipeline.h"
#include "python/transfer.h"

namespace headrace::python {
namespace {

// A GPU does a small call in a few times as long as a sleeping thread takes to wake. The core is
// not needed for the work meanwhile, as it may be on the CPU.
void poll(const std::future<EagerPipeline::Outcome>& pending) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(500);
  while (pending.wait_for(std::chrono::seconds(0)) != std::future_status::ready &&
         std::chrono::steady_clock::now() < end) {
    std::this_thread::yield();
  }
}

// Building and destroying may wait for other threads, so neither holds the GIL.
class PyEagerPipeline {
 public:
  explicit PyEagerPipeline(PipelineDef& def) {
    const auto is_reader = [](const OpSpec& op) { return registry::get(op.schema).is_reader; };
    const auto is_on_cpu = [](const OpSpec& op) { return op.backend == Backend::kCpu; };
    // Another thread would have another current GPU.
    if (std::ranges::any_of(def.ops, is_reader) &&
        (def.params.device_id || std::ranges::all_of(def.ops, is_on_cpu))) {
      pipeline_ = run_interruptibly([def = std::move(def)]() mutable {
        return std::make_unique<EagerPipeline>(std::move(def));
      });
      return;
    }
    const WithoutGil unlocked;
    pipeline_ = std::make_unique<EagerPipeline>(std::move(def));
  }

  ~PyEagerPipeline() {
    const WithoutGil unlocked;
    pipeline_.reset();
  }

  PyEagerPipeline(const PyEagerPipeline&) = delete;
  PyEagerPipeline& operator=(const PyEagerPipeline&) = delete;

  EagerPipeline& pipeline() { return *pipeline_; }

  std::vector<TensorList> run(const std::vector<TensorList>& inputs, int size,
                              std::vector<uint64_t> keys) {
    // Only a reader's calls have neither inputs nor keys.
    const bool reads = inputs.empty() && keys.empty();
    std::future<EagerPipeline::Outcome> pending;
    if (reads && !interrupted_.empty() && interrupted_.front().first == size) {
      pending = std::move(interrupted_.front().second);
      interrupted_.pop_front();
    }
    const auto is_done = [&] {
      const WithoutGil unlocked;
      if (!pending.valid()) {
        pending = pipeline_->start(inputs, size, std::move(keys));
        if (pipeline_->graph().params.device_id) poll(pending);
      }
      return pending.wait_for(std::chrono::milliseconds(50)) == std::future_status::ready;
    };
    while (!is_done()) {
      if (PyErr_CheckSignals() == 0) continue;
      if (reads) interrupted_.emplace_front(size, std::move(pending));
      nb::raise_python_error();
    }
    release_borrowed_memory();
    EagerPipeline::Outcome outcome = pending.get();
    if (const auto* error = std::get_if<Error>(&outcome)) throw *error;
    return std::move(std::get<Outputs>(outcome).lists);
  }

  // A batch that was not waited for has not been received, so it is to be read again.
  nb::bytes checkpoint() {
    int64_t unreceived = 0;
    for (const auto& [size, pending] : interrupted_) unreceived += size;
    const auto is_built_in = [](const Node& node) { return node.schema->library.empty(); };
    require(unreceived == 0 || std::ranges::all_of(pipeline_->graph().nodes, is_built_in),
            "a plugin's read was interrupted; take that batch before saving its state");
    std::string bytes;
    {
      const WithoutGil unlocked;
      Checkpoint state = pipeline_->checkpoint();
      state.samples -= unreceived;
      bytes = serialize_checkpoint(state);
    }
    return to_binary(bytes);
  }

  void restore(const nb::bytes& bytes) {
    Checkpoint state = parse_checkpoint(view_of(bytes));
    const WithoutGil unlocked;
    pipeline_->restore(std::move(state));
  }

 private:
  std::unique_ptr<EagerPipeline> pipeline_;

  // Batches that were not waited for, by their size. Later calls get them. Needs `lock_self`.
  std::deque<std::pair<int, std::future<EagerPipeline::Outcome>>> interrupted_;
};

}  // namespace

void bind_eager_pipeline(nb::module_& module) {
  module.def("mix_seed", mix_seed);
  nb::class_<PyEagerPipeline>(module, "EagerPipeline")
      .def(nb::init<PipelineDef&>())
      .def("run", &PyEagerPipeline::run, nb::lock_self())
      .def("checkpoint", &PyEagerPipeline::checkpoint, nb::lock_self())
      .def("restore", &PyEagerPipeline::restore)
      .def("lend", [](PyEagerPipeline& self,
                      const PlacedTensor& memory) { self.pipeline().lend(memory.owner); })
      .def("classes",
           [](PyEagerPipeline& self) { return describe_classes(self.pipeline().graph()); })
      .def("readers",
           [](PyEagerPipeline& self) { return describe_readers(self.pipeline().readers()); })
      .def("release_unused_memory", [](PyEagerPipeline& self) {
        const WithoutGil unlocked;
        self.pipeline().release_unused_memory();
      });
}

}  // namespace headrace::python
