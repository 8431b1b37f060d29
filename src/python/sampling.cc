// The order in which headrace.Loader takes records.
#include <cstring>
#include <utility>
#include <vector>

#include "exec/sampling/epoch_order.h"
#include "exec/sampling/epoch_sharding.h"
#include "python/bindings.h"
#include "python/py_pipeline.h"

namespace headrace::python {
namespace {

class PyEpochOrder {
 public:
  explicit PyEpochOrder(PyPipeline& held)
      : held_(&held),
        data_(held.call([](Pipeline& built) { return built.data_set(); })),
        order_(data_.size) {}

  // For records that Python loads.
  explicit PyEpochOrder(int64_t size) : data_{size}, order_(size) {}

  const DataSet& data() const { return data_; }

  nb::bytes labels() const {
    const auto values = held_->call([](Pipeline& built) { return built.labels(); });
    return nb::bytes(values.data(), values.size() * sizeof(int32_t));
  }

  void set_weights(const nb::bytes& cumulative) {
    std::vector<double> sums(cumulative.size() / sizeof(double));
    std::memcpy(sums.data(), cumulative.data(), sums.size() * sizeof(double));
    order_.set_weights(std::move(sums));
  }

  void schedule(uint64_t seed, int64_t epoch, int64_t first, int count, bool shuffle,
                bool keep_full) const {
    Request request = order_.request(seed, epoch, first, count, shuffle);
    request.replacement = keep_full ? Replacement::kNextInBatch : Replacement::kNothing;
    held_->call([&](Pipeline& built) { built.schedule(std::move(request)); });
  }

  // The records as int64, and their keys.
  nb::tuple choose(uint64_t seed, int64_t epoch, int64_t first, int count, bool shuffle) const {
    const Request request = order_.request(seed, epoch, first, count, shuffle);
    return nb::make_tuple(nb::bytes(request.records.data(), count * sizeof(int64_t)),
                          nb::bytes(request.keys.data(), count * sizeof(uint64_t)));
  }

 private:
  PyPipeline* held_ = nullptr;
  DataSet data_;
  EpochOrder order_;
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
             return step ? nb::object(nb::make_tuple(step->first, step->size, step->end))
                         : nb::none();
           })
      .def("num_steps", &EpochSharding::num_steps);

  nb::class_<PyEpochOrder>(module, "EpochOrder")
      .def(nb::init<PyPipeline&>(), nb::keep_alive<1, 2>())
      .def(nb::init<int64_t>())
      .def("choose", &PyEpochOrder::choose)
      .def_prop_ro("size", [](const PyEpochOrder& self) { return self.data().size; })
      .def_prop_ro("fingerprint", [](const PyEpochOrder& self) { return self.data().fingerprint; })
      .def_prop_ro("is_shuffled", [](const PyEpochOrder& self) { return self.data().is_shuffled; })
      .def("labels", &PyEpochOrder::labels)
      .def("set_weights", &PyEpochOrder::set_weights)
      .def("schedule", &PyEpochOrder::schedule, nb::arg("seed"), nb::arg("epoch"), nb::arg("first"),
           nb::arg("count"), nb::arg("shuffle"), nb::arg("keep_full"));
}

}  // namespace headrace::python
