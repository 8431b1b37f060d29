// Built pipelines.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>

#include <cstring>
#include <mutex>
#include <optional>
#include <utility>

#include "graph/classes.h"
#include "python/bindings.h"
#include "python/keep_alive.h"
#include "python/py_pipeline.h"
#include "python/transfer.h"

namespace headrace::python {
namespace {

// A signal's exception can come between any two calls from Python. So each of these does a whole
// step, and leaves its result where the exception cannot take it.

std::vector<Feed> to_feeds(nb::handle deliveries) {
  std::vector<Feed> feeds;
  for (const nb::handle each : deliveries) {
    const auto stream = nb::cast<uintptr_t>(each.attr("stream"));
    feeds.push_back({to_bytes(each.attr("input")),
                     nb::cast<TensorList>(each.attr("batch")),
                     {.stream = to_stream(stream)}});
  }
  return feeds;
}

void feed(PyPipeline& held, nb::handle deliveries, bool schedules) {
  std::vector<Feed> feeds = to_feeds(deliveries);
  held.call([&](Pipeline& pipeline) {
    if (!feeds.empty()) pipeline.feed(feeds);
    if (schedules) pipeline.schedule();
  });
  if (schedules) held.num_requested++;
  feeds.clear();
  release_borrowed_memory();
}

// Feeds a batch and schedules it. Its samples draw by `keys`, and the caller sees to their
// failures.
void request(PyPipeline& held, nb::handle deliveries, const nb::bytes& keys) {
  std::vector<Feed> feeds = to_feeds(deliveries);
  Request wanted{
      {}, std::vector<uint64_t>(keys.size() / sizeof(uint64_t)), Replacement::kLeftToCaller};
  std::memcpy(wanted.keys.data(), keys.data(), wanted.keys.size() * sizeof(uint64_t));
  held.call([&](Pipeline& pipeline) {
    pipeline.feed(feeds);
    pipeline.schedule(std::move(wanted));
  });
  feeds.clear();
  release_borrowed_memory();
}

struct Popped {
  Outputs outputs;
  std::optional<Checkpoint> state_before;
};

void pop_into(PyPipeline& held, nb::list& results, int timeout_ms) {
  std::optional<Checkpoint> before;
  std::optional<Outputs> outputs = held.call([&](Pipeline& pipeline) {
    if (pipeline.params().enable_checkpointing) before = pipeline.checkpoint();
    return pipeline.pop(std::chrono::milliseconds(timeout_ms));
  });
  if (outputs) results.append(Popped{std::move(*outputs), std::move(before)});
  release_borrowed_memory();
}

nb::list batches(const Popped& popped) {
  nb::list list;
  for (const TensorList& batch : popped.outputs.lists)
    list.append(nb::cast(batch, nb::rv_policy::copy));
  return list;
}

nb::list traces(const Popped& popped) {
  nb::list list;
  for (const Trace& trace : popped.outputs.traces) {
    list.append(
        nb::make_tuple(to_text(trace.operator_name), to_text(trace.key), to_text(trace.value)));
  }
  return list;
}

nb::dict failures(const Popped& popped) {
  nb::dict causes;
  for (const auto& [sample, cause] : popped.outputs.failures)
    causes[nb::int_(sample)] = to_text(cause);
  return causes;
}

nb::list skipped(PyPipeline& held) {
  nb::list list;
  for (const SkippedSample& sample : held.with_gil().skipped()) {
    list.append(nb::make_tuple(to_text(sample.source), to_text(sample.cause),
                               to_text(sample.operator_name)));
  }
  return list;
}

// As it was before `unreturned`, if that is given.
nb::bytes checkpoint(PyPipeline& held, const Popped* unreturned, const nb::bytes& pipeline_data,
                     const nb::bytes& iterator_data) {
  Checkpoint state = unreturned != nullptr && unreturned->state_before
                         ? *unreturned->state_before
                         : held.with_gil().checkpoint();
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

nb::dict describe_classes(const Graph& graph) {
  nb::dict by_reader;
  for (const auto& [reader, names] : class_names(graph)) {
    nb::dict by_label;
    for (const auto& [label, name] : names) by_label[nb::int_(label)] = to_text(name);
    by_reader[to_text(reader)] = by_label;
  }
  return by_reader;
}

void bind_pipeline(nb::module_& module) {
  PyPipeline::stop_all_at_exit();

  // It is never destroyed, since a framework's allocator may keep blocks that belong to it.
  module.def("make_lasting_stream", [](int gpu_id) {
    static auto* const streams = new std::vector<std::shared_ptr<CUstream_st>>;
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    const gpu::DeviceScope scope(gpu_id);
    return reinterpret_cast<uintptr_t>(streams->emplace_back(gpu::make_stream()).get());
  });

  nb::class_<Popped>(module, "Popped")
      .def("batches", batches)
      .def("traces", traces)
      .def("failures", failures);

  nb::class_<PyPipeline>(module, "Pipeline")
      // Empties the definition, which may list millions of files.
      .def("__init__",
           [](PyPipeline* self, PipelineDef& def, int num_captured) {
             new (self) PyPipeline(std::move(def), num_captured);
           })
      .def("feed", feed)
      .def("input_names",
           [](PyPipeline& self) {
             nb::list names;
             for (const auto& input : self.with_gil().inputs()) names.append(to_text(input.name));
             return names;
           })
      .def("request", request)
      .def_prop_ro("num_scheduled",
                   [](PyPipeline& self) { return self.with_gil().num_scheduled(); })
      .def_prop_ro("requests_wanted",
                   [](PyPipeline& self) { return self.with_gil().requests_wanted(); })
      .def("pop_into", pop_into)
      .def_ro("num_requested", &PyPipeline::num_requested)
      .def("lend",
           [](PyPipeline& self, const PlacedTensor& memory) { self.with_gil().lend(memory.owner); })
      .def_prop_ro("affordable_depth",
                   [](PyPipeline& self) { return self.with_gil().affordable_depth(); })
      .def("keep_epoch_length", [](PyPipeline& self) { self.with_gil().keep_epoch_length(); })
      .def("release_unused_memory",
           [](PyPipeline& self) {
             self.call([](Pipeline& pipeline) { pipeline.release_unused_memory(); });
           })
      .def("skipped", skipped)
      .def("checkpoint", checkpoint, nb::arg().none(), nb::arg(), nb::arg())
      .def("restore", restore)
      .def("classes", [](PyPipeline& self) { return describe_classes(self.with_gil().graph()); })
      .def("readers", [](PyPipeline& self) { return describe_readers(self.with_gil().readers()); });
}

}  // namespace headrace::python
