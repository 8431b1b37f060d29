// Built pipelines.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>

#include <optional>
#include <utility>

#include "python/bindings.h"
#include "python/engine.h"
#include "python/keep_alive.h"

namespace headrace::python {
namespace {

void feed(Engine& engine, nb::handle input, const TensorList& batch, uintptr_t stream) {
  const std::string name = to_bytes(input);
  engine.call(
      [&](Pipeline& pipeline) { pipeline.feed(name, batch, {.stream = to_stream(stream)}); });
  release_borrowed_memory();
}

std::optional<Outputs> pop(Engine& engine, int timeout_ms) {
  std::optional<Outputs> outputs = engine.call(
      [&](Pipeline& pipeline) { return pipeline.pop(std::chrono::milliseconds(timeout_ms)); });
  release_borrowed_memory();
  return outputs;
}

nb::list take_batches(Outputs& outputs) {
  nb::list batches;
  for (TensorList& batch : std::exchange(outputs.lists, {})) batches.append(std::move(batch));
  return batches;
}

nb::list traces(const Outputs& outputs) {
  nb::list list;
  for (const Trace& trace : outputs.traces) {
    list.append(
        nb::make_tuple(to_text(trace.operator_name), to_text(trace.key), to_text(trace.value)));
  }
  return list;
}

nb::list skipped(Engine& engine) {
  nb::list list;
  for (const SkippedSample& sample : engine.direct().skipped()) {
    list.append(nb::make_tuple(to_text(sample.source), to_text(sample.cause),
                               to_text(sample.operator_name)));
  }
  return list;
}

nb::bytes checkpoint(Engine& engine, const nb::bytes& pipeline_data,
                     const nb::bytes& iterator_data) {
  Checkpoint state = engine.direct().checkpoint();
  state.pipeline_data = view_of(pipeline_data);
  state.iterator_data = view_of(iterator_data);
  return to_binary(serialize_checkpoint(state));
}

nb::tuple restore(Engine& engine, const nb::bytes& bytes) {
  const Checkpoint state = parse_checkpoint(view_of(bytes));
  engine.call([&](Pipeline& pipeline) { pipeline.restore(state); });
  return nb::make_tuple(to_binary(state.pipeline_data), to_binary(state.iterator_data));
}

}  // namespace

nb::dict describe_readers(const std::map<std::string, ReaderMeta>& readers) {
  nb::dict by_name;
  for (const auto& [name, meta] : readers) {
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

void bind_pipeline(nb::module_& module) {
  Engine::stop_all_at_exit();

  nb::class_<Outputs>(module, "Outputs").def("take_batches", take_batches).def("traces", traces);

  nb::class_<Engine>(module, "Engine")
      // Empties the definition, which may list millions of files.
      .def("__init__", [](Engine* self, PipelineDef& def) { new (self) Engine(std::move(def)); })
      .def("feed", feed)
      .def("schedule",
           [](Engine& self) { self.call([](Pipeline& pipeline) { pipeline.schedule(); }); })
      .def_prop_ro("num_scheduled", [](Engine& self) { return self.direct().num_scheduled(); })
      .def_prop_ro("requests_wanted", [](Engine& self) { return self.direct().requests_wanted(); })
      .def("pop", pop)
      .def_prop_ro("affordable_depth",
                   [](Engine& self) { return self.direct().affordable_depth(); })
      .def("keep_epoch_length", [](Engine& self) { self.direct().keep_epoch_length(); })
      .def("skipped", skipped)
      .def("checkpoint", checkpoint)
      .def("restore", restore)
      .def("readers", [](Engine& self) { return describe_readers(self.direct().readers()); });
}

}  // namespace headrace::python
