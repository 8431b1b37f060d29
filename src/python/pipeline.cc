// Pipeline definitions, and the engines built from them.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>

#include <optional>
#include <utility>

#include "python/bindings.h"
#include "python/engine.h"
#include "python/keep_alive.h"

namespace headrace::python {
namespace {

void add_output(PipelineDef& def, const EdgeRef& edge, std::optional<int> dtype,
                std::optional<int> rank, std::optional<std::string_view> layout) {
  OutputSpec output{.edge = edge, .rank = rank};
  if (dtype) output.dtype = static_cast<DType>(*dtype);
  if (layout) output.layout = Layout(*layout);
  def.outputs.push_back(std::move(output));
}

void feed(Engine& engine, nb::handle input, const TensorList& batch, uintptr_t stream) {
  const std::string name = to_bytes(input);
  engine.call(
      [&](Pipeline& pipeline) { pipeline.feed(name, batch, {.stream = to_stream(stream)}); });
  release_borrowed_memory();
}

std::optional<nb::list> pop(Engine& engine, int timeout_ms) {
  std::optional<Outputs> outputs = engine.call(
      [&](Pipeline& pipeline) { return pipeline.pop(std::chrono::milliseconds(timeout_ms)); });
  release_borrowed_memory();
  if (!outputs) return std::nullopt;
  nb::list batches;
  for (TensorList& batch : outputs->lists) batches.append(std::move(batch));
  return batches;
}

nb::dict readers(Engine& engine) {
  nb::dict by_name;
  for (const auto& [name, meta] : engine.direct().readers()) {
    nb::dict fields;
    fields["epoch_size"] = meta.epoch_size;
    fields["epoch_size_padded"] = meta.epoch_size_padded;
    fields["number_of_shards"] = meta.num_shards;
    fields["shard_id"] = meta.shard_id;
    fields["pad_last_batch"] = meta.pad_last_batch;
    fields["stick_to_shard"] = meta.stick_to_shard;
    by_name[to_text(name)] = fields;
  }
  return by_name;
}

}  // namespace

void bind_pipeline(nb::module_& module) {
  Engine::stop_all_at_exit();

  nb::class_<PipelineDef>(module, "Definition")
      .def(
          "__init__",
          [](PipelineDef* self, int max_batch_size, int num_threads, std::optional<int> device_id,
             std::optional<int64_t> seed, int prefetch_depth, bool set_affinity) {
            new (self) PipelineDef{{.max_batch_size = max_batch_size,
                                    .num_threads = num_threads,
                                    .device_id = device_id,
                                    .seed = seed,
                                    .prefetch_depth = prefetch_depth,
                                    .set_affinity = set_affinity}};
          },
          nb::arg("max_batch_size"), nb::arg("num_threads"), nb::arg("device_id").none(),
          nb::arg("seed").none(), nb::arg("prefetch_depth"), nb::arg("set_affinity"))
      .def("add_operator", [](PipelineDef& self, const OpSpec& op) { self.ops.push_back(op); })
      .def("add_output", add_output, nb::arg("edge"), nb::arg("dtype").none(),
           nb::arg("rank").none(), nb::arg("layout").none());

  nb::class_<Engine>(module, "Engine")
      // Empties the definition, which may list millions of files.
      .def("__init__", [](Engine* self, PipelineDef& def) { new (self) Engine(std::move(def)); })
      .def("feed", feed)
      .def("schedule",
           [](Engine& self) { self.call([](Pipeline& pipeline) { pipeline.schedule(); }); })
      .def_prop_ro("num_scheduled", [](Engine& self) { return self.direct().num_scheduled(); })
      .def("pop", pop)
      .def("readers", readers);
}

}  // namespace headrace::python
