// Built pipelines.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>

#include <optional>
#include <utility>

#include "python/bindings.h"
#include "python/keep_alive.h"
#include "python/py_pipeline.h"

namespace headrace::python {
namespace {

void feed(PyPipeline& held, nb::handle input, const TensorList& batch, uintptr_t stream) {
  const std::string name = to_bytes(input);
  held.call([&](Pipeline& pipeline) { pipeline.feed(name, batch, {.stream = to_stream(stream)}); });
  release_borrowed_memory();
}

std::optional<Outputs> pop(PyPipeline& held, int timeout_ms) {
  std::optional<Outputs> outputs = held.call(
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

nb::list skipped(PyPipeline& held) {
  nb::list list;
  for (const SkippedSample& sample : held.with_gil().skipped()) {
    list.append(nb::make_tuple(to_text(sample.source), to_text(sample.cause),
                               to_text(sample.operator_name)));
  }
  return list;
}

nb::bytes checkpoint(PyPipeline& held, const nb::bytes& pipeline_data,
                     const nb::bytes& iterator_data) {
  Checkpoint state = held.with_gil().checkpoint();
  state.pipeline_data = view_of(pipeline_data);
  state.iterator_data = view_of(iterator_data);
  return to_binary(serialize_checkpoint(state));
}

nb::tuple restore(PyPipeline& held, const nb::bytes& bytes) {
  const Checkpoint state = parse_checkpoint(view_of(bytes));
  held.call([&](Pipeline& pipeline) { pipeline.restore(state); });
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
  PyPipeline::stop_all_at_exit();

  nb::class_<Outputs>(module, "Outputs").def("take_batches", take_batches).def("traces", traces);

  nb::class_<PyPipeline>(module, "Pipeline")
      // Empties the definition, which may list millions of files.
      .def("__init__",
           [](PyPipeline* self, PipelineDef& def, int num_captured) {
             new (self) PyPipeline(std::move(def), num_captured);
           })
      .def("feed", feed)
      .def("schedule",
           [](PyPipeline& self) { self.call([](Pipeline& pipeline) { pipeline.schedule(); }); })
      .def_prop_ro("num_scheduled",
                   [](PyPipeline& self) { return self.with_gil().num_scheduled(); })
      .def_prop_ro("requests_wanted",
                   [](PyPipeline& self) { return self.with_gil().requests_wanted(); })
      .def("pop", pop)
      .def_prop_ro("affordable_depth",
                   [](PyPipeline& self) { return self.with_gil().affordable_depth(); })
      .def("keep_epoch_length", [](PyPipeline& self) { self.with_gil().keep_epoch_length(); })
      .def("skipped", skipped)
      .def("checkpoint", checkpoint)
      .def("restore", restore)
      .def("readers", [](PyPipeline& self) { return describe_readers(self.with_gil().readers()); });
}

}  // namespace headrace::python
