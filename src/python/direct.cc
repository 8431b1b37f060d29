// Pipelines that are called like functions.
#include "exec/direct.h"

#include <nanobind/stl/vector.h>

#include <chrono>
#include <memory>
#include <utility>

#include "core/random.h"
#include "python/bindings.h"
#include "python/engine.h"
#include "python/keep_alive.h"

namespace headrace::python {
namespace {

// Building and destroying may wait for other threads, so neither holds the GIL.
class Direct {
 public:
  explicit Direct(PipelineDef& def) {
    const WithoutGil unlocked;
    pipeline_ = std::make_unique<DirectPipeline>(std::move(def));
  }

  ~Direct() {
    const WithoutGil unlocked;
    pipeline_.reset();
  }

  Direct(const Direct&) = delete;
  Direct& operator=(const Direct&) = delete;

  DirectPipeline& pipeline() { return *pipeline_; }

  std::vector<TensorList> run(const std::vector<TensorList>& inputs, int size,
                              std::vector<uint64_t> keys) {
    std::future<DirectPipeline::Outcome> pending;
    const auto is_done = [&] {
      const WithoutGil unlocked;
      if (!pending.valid()) pending = pipeline_->start(inputs, size, std::move(keys));
      return pending.wait_for(std::chrono::milliseconds(50)) == std::future_status::ready;
    };
    while (!is_done()) {
      if (PyErr_CheckSignals() != 0) nb::raise_python_error();
    }
    release_borrowed_memory();
    DirectPipeline::Outcome outcome = pending.get();
    if (const auto* error = std::get_if<Error>(&outcome)) throw *error;
    return std::move(std::get<Outputs>(outcome).lists);
  }

 private:
  std::unique_ptr<DirectPipeline> pipeline_;
};

}  // namespace

void bind_direct(nb::module_& module) {
  module.def("mix_seed", mix_seed);
  nb::class_<Direct>(module, "Direct")
      .def(nb::init<PipelineDef&>())
      .def("run", &Direct::run)
      .def("readers", [](Direct& self) { return describe_readers(self.pipeline().readers()); })
      .def("release_unused_memory", [](Direct& self) {
        const WithoutGil unlocked;
        self.pipeline().release_unused_memory();
      });
}

}  // namespace headrace::python
