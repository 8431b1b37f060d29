// What a built pipeline tells of itself: its plan, its measurements and samples for a preview.
// python/headrace/_seeing names the fields of these tuples.
#include <nanobind/stl/shared_ptr.h>

#include <array>
#include <functional>

#include "exec/meter.h"
#include "exec/specimens.h"
#include "graph/stages.h"
#include "op/schema.h"
#include "python/bindings.h"
#include "python/engine.h"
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

nb::tuple plan_of(Engine& engine) {
  const Graph& graph = engine.direct().graph();
  const auto task_fields = [](const Task& task) {
    return nb::make_tuple(list_of(task.members, node_fields), to_text(task.why_not_fused));
  };
  const auto stage_fields = [](const Stage& stage) {
    constexpr std::array kKinds{"samples", "host", "gpu"};
    return nb::make_tuple(kKinds[stage.kind], stage.is_ordered,
                          list_of(stage.actions, [](const auto& action) { return action.number; }));
  };
  return nb::make_tuple(
      list_of(graph.tasks, task_fields), list_of(engine.direct().stages(), stage_fields),
      list_of(graph.edges, [](const Edge& edge) { return edge.device == Device::kGpu; }),
      list_of(graph.outputs, [](const GraphOutput& output) { return output.edge; }),
      graph.params.max_batch_size, graph.params.num_threads, graph.params.prefetch_depth,
      graph.params.device_id.value_or(-1));
}

nb::tuple total_of(const Meter& meter) {
  const Tally tally = meter.total();
  const auto task_fields = [](const TaskTally& task) {
    return nb::make_tuple(task.sample_time, task.read_time, task.batch_time, task.gpu_time);
  };
  const auto stage_fields = [](const StageTally& stage) {
    return nb::make_tuple(stage.elapsed, stage.waited, stage.launch_time, stage.copy_time);
  };
  const auto edge_fields = [](const EdgeTally& edge) {
    return nb::make_tuple(edge.bytes, edge.largest_batch, edge.largest_sample);
  };
  return nb::make_tuple(list_of(tally.tasks, task_fields), list_of(tally.stages, stage_fields),
                        list_of(tally.edges, edge_fields), tally.batches, tally.samples,
                        tally.output_time, tally.storage_busy, tally.gpu_busy,
                        tally.decoded_on_host, tally.decoded_by_libjpeg, tally.memory.host,
                        tally.memory.pinned, tally.memory.gpu);
}

nb::tuple stop_trace(Meter& meter) {
  const Timeline::Recording recording = meter.timeline.stop();
  const auto span_fields = [](const Timeline::Span& span) {
    return nb::make_tuple(to_text(span.name), span.track, span.start, span.duration, span.batch,
                          span.sample);
  };
  return nb::make_tuple(list_of(recording.spans, span_fields), list_of(recording.tracks, to_text),
                        recording.dropped);
}

nb::list specimens_of(Engine& engine) {
  return list_of(engine.direct().specimens().collected(), [](const Specimen& specimen) {
    return list_of(specimen, [](const Tensor& value) {
      return value.dtype == DType::kNone ? nb::none()
                                         : nb::cast(PlacedTensor{value, Place::host()});
    });
  });
}

}  // namespace

void bind_seeing(nb::module_& module) {
  nb::class_<Meter>(module, "Meter")
      .def("set_detail",
           [](Meter& self, int detail) { self.set_detail(static_cast<Meter::Detail>(detail)); })
      .def("total", total_of)
      .def("reset", &Meter::reset)
      .def("start_trace", [](Meter& self) { self.timeline.start(); })
      .def("stop_trace", stop_trace);

  module.def("plan_of", plan_of);
  module.def("meter_of", [](Engine& engine) { return engine.direct().meter(); });
  module.def("specimens_of", specimens_of);
}

}  // namespace headrace::python
