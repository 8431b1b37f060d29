// The order in which headrace.Loader takes records.
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <optional>
#include <utility>
#include <vector>

#include "exec/sampling/epoch_order.h"
#include "exec/sampling/epoch_sharding.h"
#include "io/fs/byte_source.h"
#include "python/bindings.h"
#include "python/py_pipeline.h"

namespace headrace::python {
namespace {

// The records of a pipeline's readers, or else those that Python loads.
struct PyDataSet {
  explicit PyDataSet(PyPipeline& pipeline)
      : held(&pipeline), data(pipeline.call([](Pipeline& built) { return built.data_set(); })) {}
  explicit PyDataSet(int64_t size) : data{.size = size, .sources = {{size}}} {}

  nb::bytes labels() const {
    const auto values = held->call([](Pipeline& built) { return built.labels(); });
    return nb::bytes(values.data(), values.size() * sizeof(int32_t));
  }

  PyPipeline* held = nullptr;
  DataSet data;
};

struct PyEpochOrder : EpochOrder {
  PyEpochOrder(const PyDataSet& records, bool shuffle, std::optional<bool> by_blocks,
               int64_t window, int64_t steps_per_epoch, const nb::bytes& weights)
      : EpochOrder(records.data, {shuffle, by_blocks, window, steps_per_epoch,
                                  io::from_bytes<double>(view_of(weights))}),
        held(records.held) {}

  void schedule(int64_t epoch, int64_t first, int64_t size, int64_t start, int64_t end,
                bool keep_full) {
    Request made = request(epoch, {first, size, end, start});
    made.replacement = keep_full ? Replacement::kNextInBatch : Replacement::kNothing;
    held->call([&](Pipeline& built) { built.schedule(std::move(made)); });
  }

  // The records as int64, and their keys.
  nb::tuple choose(int64_t epoch, int64_t first, int64_t size, int64_t start, int64_t end) {
    const Request made = request(epoch, {first, size, end, start});
    return nb::make_tuple(to_binary(io::as_bytes(made.records)),
                          to_binary(io::as_bytes(made.keys)));
  }

  PyPipeline* held;
};

}  // namespace

void bind_sampling(nb::module_& module) {
  nb::class_<EpochSharding>(module, "EpochSharding")
      .def(nb::init<int64_t, int64_t, int64_t, int64_t, bool, bool>(), nb::arg("samples"),
           nb::arg("batch_size"), nb::arg("rank"), nb::arg("world_size"), nb::arg("drop_last"),
           nb::arg("equal_steps"))
      .def("step_from",
           [](const EpochSharding& self, int64_t start) -> nb::object {
             const auto step = self.step_from(start);
             return step ? nb::object(nb::make_tuple(step->first, step->size, start, step->end))
                         : nb::none();
           })
      .def("num_steps", &EpochSharding::num_steps);

  nb::class_<LoaderPlace>(module, "LoaderPlace")
      .def(nb::init<int64_t, int64_t, int64_t, int64_t, int64_t>());

  nb::class_<PyDataSet>(module, "DataSet")
      .def(nb::init<PyPipeline&>(), nb::keep_alive<1, 2>())
      .def(nb::init<int64_t>())
      .def_prop_ro("size", [](const PyDataSet& self) { return self.data.size; })
      .def_prop_ro("is_shuffled", [](const PyDataSet& self) { return self.data.is_shuffled; })
      .def("labels", &PyDataSet::labels);

  nb::class_<PyEpochOrder>(module, "EpochOrder")
      .def(nb::init<const PyDataSet&, bool, std::optional<bool>, int64_t, int64_t,
                    const nb::bytes&>(),
           nb::arg("data"), nb::arg("shuffle"), nb::arg("by_blocks").none(), nb::arg("window"),
           nb::arg("steps_per_epoch"), nb::arg("weights"), nb::keep_alive<1, 2>())
      .def_prop_ro("runs_into_next_epoch", &PyEpochOrder::runs_into_next_epoch)
      .def("samples", &PyEpochOrder::samples, nb::lock_self())
      .def("begin", &PyEpochOrder::begin, nb::lock_self())
      .def("choose", &PyEpochOrder::choose, nb::lock_self())
      .def("schedule", &PyEpochOrder::schedule, nb::lock_self())
      .def("state", &PyEpochOrder::state, nb::lock_self())
      .def("load_state", &PyEpochOrder::load_state, nb::lock_self());
}

}  // namespace headrace::python
