// What a built pipeline tells of itself: its plan, its measurements and samples for a preview.
// python/headrace/_profiling has a class for each of these records.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>

#include <array>
#include <functional>
#include <utility>

#include "core/secrets.h"
#include "exec/profiling/profiler.h"
#include "exec/profiling/sample_capture.h"
#include "graph/stages.h"
#include "op/schema.h"
#include "python/bindings.h"
#include "python/py_pipeline.h"
#include "python/transfer.h"

namespace headrace::python {
namespace {

using namespace nb::literals;

// A dict of the keyword arguments.
template <class... Fields>
nb::object record(Fields&&... fields) {
  return nb::handle(reinterpret_cast<PyObject*>(&PyDict_Type))(std::forward<Fields>(fields)...);
}

nb::dict switches_of(const OpSpec& spec) {
  nb::dict switches;
  for (const auto& [name, value] : spec.arguments) {
    if (const auto* flag = std::get_if<bool>(&value)) switches[to_text(name)] = *flag;
    if (const auto* word = std::get_if<std::string>(&value))
      switches[to_text(name)] = to_text(without_secrets(*word));
  }
  return switches;
}

nb::object node_fields(const Graph& graph, const Node* node) {
  const auto source = [&](int edge) {
    return graph.edges[edge].same_as >= 0 ? graph.edges[edge].same_as : edge;
  };
  const OpSpec& spec = node->spec;
  const StackFrame place = spec.origin.empty() ? StackFrame() : spec.origin.back();
  nb::dict argument_edges;
  for (const auto& [name, edge] : node->argument_edges)
    argument_edges[to_text(name)] = source(edge);
  const OpSchema& schema = *node->schema;
  const char* role = node->is_inserted   ? "transfer"
                     : schema.is_input   ? "input"
                     : schema.is_reader  ? "reader"
                     : schema.is_decoder ? "decoder"
                                         : "operator";
  return record(
      "name"_a = to_text(spec.name), "is_named"_a = spec.named_by_user,
      "schema"_a = to_text(current_name(schema)), "function"_a = to_text(spec.display_name),
      "device"_a = to_text(to_string(spec.backend)), "role"_a = role,
      "inputs"_a = list_of(node->inputs, source), "argument_inputs"_a = argument_edges,
      "outputs"_a = list_of(node->outputs), "switches"_a = switches_of(spec),
      "file"_a = to_text(place.file), "line"_a = place.line, "code"_a = to_text(place.code));
}

nb::object plan_of(PyPipeline& held) {
  const Graph& graph = held.with_gil().graph();
  const auto task_fields = [&](const Task& task) {
    const auto fields = [&](const Node* node) { return node_fields(graph, node); };
    return record("nodes"_a = list_of(task.members, fields),
                  "why_not_fused"_a = to_text(task.why_not_fused));
  };
  const auto stage_fields = [](const Stage& stage) {
    constexpr std::array kKinds{"samples", "host", "gpu"};
    return record("kind"_a = kKinds[stage.kind], "is_ordered"_a = stage.is_ordered,
                  "tasks"_a = list_of(stage.actions, std::mem_fn(&Stage::Action::number)));
  };
  const auto edge_fields = [](const Edge& edge) {
    const EdgeType& type = edge.type;
    return record("is_on_gpu"_a = edge.device == Device::kGpu,
                  "dtype"_a = type.dtype ? nb::cast(static_cast<int>(*type.dtype)) : nb::none(),
                  "rank"_a = type.rank,
                  "layout"_a = type.layout ? nb::object(to_text(type.layout->str())) : nb::none());
  };
  const PipelineParams& params = graph.params;
  return record("tasks"_a = list_of(graph.tasks, task_fields),
                "stages"_a = list_of(held.with_gil().stages(), stage_fields),
                "edges"_a = list_of(graph.edges, edge_fields),
                "outputs"_a = list_of(graph.outputs, std::mem_fn(&GraphOutput::edge)),
                "batch_size"_a = params.max_batch_size, "num_threads"_a = params.num_threads,
                "depth"_a = params.prefetch_depth, "device_id"_a = params.device_id.value_or(-1));
}

nb::object total_of(const Profiler& profiler) {
  const Counters all = profiler.total();
  const auto task_fields = [](const TaskCounters& task) {
    return record("sample_time"_a = task.sample_time, "read_time"_a = task.read_time,
                  "batch_time"_a = task.batch_time, "gpu_time"_a = task.gpu_time);
  };
  const auto stage_fields = [](const StageCounters& stage) {
    return record("elapsed"_a = stage.elapsed, "waited"_a = stage.waited,
                  "launch_time"_a = stage.launch_time, "copy_time"_a = stage.copy_time);
  };
  const auto edge_fields = [](const EdgeCounters& edge) {
    return record("bytes"_a = edge.bytes, "largest_batch"_a = edge.largest_batch,
                  "largest_sample"_a = edge.largest_sample);
  };
  const nb::object network =
      record("requests"_a = profiler.network.requests.load(),
             "retries"_a = profiler.network.retries.load(),
             "bytes"_a = profiler.network.bytes.load(), "time"_a = profiler.network.time.load());
  return record(
      "tasks"_a = list_of(all.tasks, task_fields), "stages"_a = list_of(all.stages, stage_fields),
      "edges"_a = list_of(all.edges, edge_fields), "batches"_a = all.batches,
      "samples"_a = all.samples, "output_time"_a = all.output_time,
      "storage_busy"_a = all.storage_busy, "gpu_busy"_a = all.gpu_busy,
      "decoded_on_host"_a = all.decoded_on_host, "decoded_by_library"_a = all.decoded_by_library,
      "host_bytes"_a = all.memory.host, "pinned_bytes"_a = all.memory.pinned,
      "gpu_bytes"_a = all.memory.gpu, "network"_a = network);
}

nb::object stop_trace(Profiler& profiler) {
  const TraceRecorder::Recording recording = profiler.trace.stop();
  const auto span_fields = [](const TraceRecorder::Span& span) {
    return record("name"_a = to_text(span.name), "track"_a = span.track, "start"_a = span.start,
                  "duration"_a = span.duration, "batch"_a = span.batch, "sample"_a = span.sample);
  };
  return record("spans"_a = list_of(recording.spans, span_fields),
                "tracks"_a = list_of(recording.tracks, to_text), "dropped"_a = recording.dropped);
}

nb::list captured_samples_of(PyPipeline& held) {
  return list_of(held.with_gil().capture().collected(), [](const CapturedSample& captured) {
    return list_of(captured, [](const Tensor& value) {
      return value.dtype == DType::kNone ? nb::none()
                                         : nb::cast(PlacedTensor{value, Place::host()});
    });
  });
}

}  // namespace

void bind_profiling(nb::module_& module) {
  nb::class_<Profiler>(module, "Profiler")
      .def("set_detail", [](Profiler& self,
                            int detail) { self.set_detail(static_cast<Profiler::Detail>(detail)); })
      .def("total", total_of)
      .def("reset", &Profiler::reset)
      .def("start_trace", [](Profiler& self) { self.trace.start(); })
      .def("stop_trace", stop_trace);

  module.def("plan_of", plan_of);
  module.def("profiler_of", [](PyPipeline& held) { return held.with_gil().profiler(); });
  module.def("captured_samples_of", captured_samples_of);
}

}  // namespace headrace::python
