// What a built pipeline tells of itself: its plan, its measurements and samples for a preview.
// python/headrace/_profiling names the fields of these tuples.
#include <nanobind/stl/shared_ptr.h>

#include <array>
#include <functional>

#include "exec/profiling/profiler.h"
#include "exec/profiling/sample_capture.h"
#include "graph/stages.h"
#include "op/schema.h"
#include "python/bindings.h"
#include "python/py_pipeline.h"
#include "python/transfer.h"

namespace headrace::python {
namespace {

template <class Range, class Convert = std::identity>
nb::list list_of(const Range& items, Convert convert = {}) {
  nb::list list;
  for (const auto& item : items) list.append(convert(item));
  return list;
}

nb::dict switches_of(const OpSpec& spec) {
  nb::dict switches;
  for (const auto& [name, value] : spec.arguments) {
    if (const auto* flag = std::get_if<bool>(&value)) switches[to_text(name)] = *flag;
    if (const auto* word = std::get_if<std::string>(&value))
      switches[to_text(name)] = to_text(*word);
  }
  return switches;
}

nb::tuple node_fields(const Node* node) {
  const OpSpec& spec = node->spec;
  const StackFrame place = spec.origin.empty() ? StackFrame() : spec.origin.back();
  nb::dict argument_edges;
  for (const auto& [name, edge] : node->argument_edges) argument_edges[to_text(name)] = edge;
  const OpSchema& schema = *node->schema;
  const char* role = node->is_inserted   ? "transfer"
                     : schema.is_input   ? "input"
                     : schema.is_reader  ? "reader"
                     : schema.is_decoder ? "decoder"
                                         : "operator";
  return nb::make_tuple(to_text(spec.name), spec.named_by_user,
                        to_text(schema.alias_of.empty() ? schema.name : schema.alias_of),
                        to_text(spec.display_name), to_text(to_string(spec.backend)), role,
                        list_of(node->inputs), argument_edges, list_of(node->outputs),
                        switches_of(spec), to_text(place.file), place.line, to_text(place.code));
}

nb::tuple plan_of(PyPipeline& held) {
  const Graph& graph = held.with_gil().graph();
  const auto task_fields = [](const Task& task) {
    return nb::make_tuple(list_of(task.members, node_fields), to_text(task.why_not_fused));
  };
  const auto stage_fields = [](const Stage& stage) {
    constexpr std::array kKinds{"samples", "host", "gpu"};
    return nb::make_tuple(kKinds[stage.kind], stage.is_ordered,
                          list_of(stage.actions, [](const auto& action) { return action.number; }));
  };
  return nb::make_tuple(
      list_of(graph.tasks, task_fields), list_of(held.with_gil().stages(), stage_fields),
      list_of(graph.edges, [](const Edge& edge) { return edge.device == Device::kGpu; }),
      list_of(graph.outputs, [](const GraphOutput& output) { return output.edge; }),
      graph.params.max_batch_size, graph.params.num_threads, graph.params.prefetch_depth,
      graph.params.device_id.value_or(-1));
}

nb::tuple total_of(const Profiler& profiler) {
  const Counters counters = profiler.total();
  const auto task_fields = [](const TaskCounters& task) {
    return nb::make_tuple(task.sample_time, task.read_time, task.batch_time, task.gpu_time);
  };
  const auto stage_fields = [](const StageCounters& stage) {
    return nb::make_tuple(stage.elapsed, stage.waited, stage.launch_time, stage.copy_time);
  };
  const auto edge_fields = [](const EdgeCounters& edge) {
    return nb::make_tuple(edge.bytes, edge.largest_batch, edge.largest_sample);
  };
  return nb::make_tuple(list_of(counters.tasks, task_fields),
                        list_of(counters.stages, stage_fields),
                        list_of(counters.edges, edge_fields), counters.batches, counters.samples,
                        counters.output_time, counters.storage_busy, counters.gpu_busy,
                        counters.decoded_on_host, counters.decoded_by_libjpeg, counters.memory.host,
                        counters.memory.pinned, counters.memory.gpu);
}

nb::tuple stop_trace(Profiler& profiler) {
  const TraceRecorder::Recording recording = profiler.trace.stop();
  const auto span_fields = [](const TraceRecorder::Span& span) {
    return nb::make_tuple(to_text(span.name), span.track, span.start, span.duration, span.batch,
                          span.sample);
  };
  return nb::make_tuple(list_of(recording.spans, span_fields), list_of(recording.tracks, to_text),
                        recording.dropped);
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
