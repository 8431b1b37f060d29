// The order of headrace.Loader: which record is at each position of an epoch, and its random key.
#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>
#include <vector>

#include "core/random.h"
#include "exec/sampling/permutation.h"
#include "python/bindings.h"
#include "python/py_pipeline.h"

namespace headrace::python {
namespace {

// Saved loader states rely on this order, so it must never change.
class EpochOrder {
 public:
  explicit EpochOrder(PyPipeline& held)
      : held_(held), data_(held.call([](Pipeline& built) { return built.data_set(); })) {}

  const DataSet& data() const { return data_; }

  nb::bytes labels() const {
    const auto values = held_.call([](Pipeline& built) { return built.labels(); });
    return nb::bytes(values.data(), values.size() * sizeof(int32_t));
  }

  void set_weights(const nb::bytes& cumulative) {
    require(cumulative.size() == data_.size * sizeof(double),
            "one weight is needed for each record");
    cumulative_.resize(data_.size);
    std::memcpy(cumulative_.data(), cumulative.data(), cumulative.size());
  }

  // Positions past the end of the epoch wrap around.
  void schedule(uint64_t seed, int64_t epoch, int64_t first, int count, bool shuffle,
                bool keep_full) const {
    const uint64_t epoch_seed = mix_seed(seed, epoch);
    const Permutation shuffled(data_.size, epoch_seed);
    Request request{.keep_full = keep_full};
    for (int64_t position = first; position < first + count; position++) {
      const int64_t place = position % data_.size;
      const int64_t record = !cumulative_.empty() ? draw(Random(epoch_seed, position))
                             : shuffle            ? shuffled(place)
                                                  : place;
      request.records.push_back(record);
      // A record that is drawn twice must not be augmented in the same way twice.
      request.keys.push_back(mix_seed(~epoch_seed, cumulative_.empty() ? record : position));
    }
    held_.call([&](Pipeline& built) { built.schedule(std::move(request)); });
  }

 private:
  int64_t draw(Random random) const {
    // In (0, total], so that a record of weight 0 is never the first to reach it.
    const double target = (1 - random.unit_double()) * cumulative_.back();
    return std::lower_bound(cumulative_.begin(), cumulative_.end(), target) - cumulative_.begin();
  }

  PyPipeline& held_;
  DataSet data_;
  std::vector<double> cumulative_;
};

}  // namespace

void bind_sampling(nb::module_& module) {
  nb::class_<EpochOrder>(module, "EpochOrder")
      .def(nb::init<PyPipeline&>(), nb::keep_alive<1, 2>())
      .def_prop_ro("size", [](const EpochOrder& self) { return self.data().size; })
      .def_prop_ro("fingerprint", [](const EpochOrder& self) { return self.data().fingerprint; })
      .def_prop_ro("is_shuffled", [](const EpochOrder& self) { return self.data().is_shuffled; })
      .def("labels", &EpochOrder::labels)
      .def("set_weights", &EpochOrder::set_weights)
      .def("schedule", &EpochOrder::schedule, nb::arg("seed"), nb::arg("epoch"), nb::arg("first"),
           nb::arg("count"), nb::arg("shuffle"), nb::arg("keep_full"));
}

}  // namespace headrace::python
