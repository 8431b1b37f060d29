// Pipeline definitions, and their saved form.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>

#include <optional>
#include <utility>

#include "graph/serialization/serialization.h"
#include "io/fs/atomic_write.h"
#include "python/bindings.h"
#include "python/gil.h"

namespace headrace::python {
namespace {

void add_output(PipelineDef& def, const EdgeRef& edge, std::optional<int> dtype,
                std::optional<int> rank, std::optional<std::string_view> layout,
                std::string_view name) {
  OutputSpec output{.edge = edge, .rank = rank, .name = std::string(name)};
  if (dtype) output.dtype = static_cast<DType>(*dtype);
  if (layout) output.layout = Layout(*layout);
  def.outputs.push_back(std::move(output));
}

nb::list outputs(const PipelineDef& def) {
  nb::list list;
  for (const OutputSpec& output : def.outputs) {
    list.append(nb::make_tuple(to_text(output.edge.name), to_string(output.edge.device),
                               static_cast<int>(output.dtype.value_or(DType::kNone)), output.rank,
                               to_text(output.layout.value_or(Layout()).str())));
  }
  return list;
}

nb::list output_keys(const PipelineDef& def) {
  nb::list list;
  for (const OutputSpec& output : def.outputs) {
    if (!output.name.empty()) list.append(to_binary(output.name));
  }
  return list;
}

nb::list operators(const PipelineDef& def) {
  nb::list list;
  for (const OpSpec& spec : def.ops) list.append(nb::cast(spec, nb::rv_policy::copy));
  return list;
}

}  // namespace

void bind_definition(nb::module_& module) {
  nb::class_<PipelineParams>(module, "Params")
      .def(nb::init<>())
      .def_rw("max_batch_size", &PipelineParams::max_batch_size)
      .def_rw("num_threads", &PipelineParams::num_threads)
      .def_rw("device_id", &PipelineParams::device_id, nb::arg().none())
      .def_rw("seed", &PipelineParams::seed, nb::arg().none())
      .def_rw("prefetch_depth", &PipelineParams::prefetch_depth)
      .def_rw("enable_checkpointing", &PipelineParams::enable_checkpointing)
      .def_rw("skip_bad_samples", &PipelineParams::skip_bad_samples)
      .def_rw("max_skipped", &PipelineParams::max_skipped)
      .def_rw("memory_limit", &PipelineParams::memory_limit)
      .def_rw("set_affinity", &PipelineParams::set_affinity)
      .def_rw("executor_type", &PipelineParams::executor_type)
      .def_rw("executor_flags", &PipelineParams::executor_flags);

  nb::class_<PipelineDef>(module, "Definition")
      .def(nb::init<>())
      .def_rw("params", &PipelineDef::params)
      .def_prop_ro("operators", operators)
      .def_prop_ro("outputs", outputs)
      .def_prop_ro("output_names", output_keys)
      .def("add_operator", [](PipelineDef& self, const OpSpec& op) { self.ops.push_back(op); })
      .def("add_output", add_output, nb::arg("edge"), nb::arg("dtype").none(),
           nb::arg("rank").none(), nb::arg("layout").none(), nb::arg("name") = "")
      .def("serialize", [](const PipelineDef& self) { return to_binary(serialize_pipeline(self)); })
      .def_static("parse", [](const nb::bytes& bytes) { return parse_pipeline(view_of(bytes)); });

  module.def("write_file_atomically", [](nb::handle path, const nb::bytes& bytes) {
    const std::string name = to_bytes(path);
    const std::string_view content = view_of(bytes);
    const WithoutGil unlocked;
    io::write_file_atomically(name, content);
  });
}

}  // namespace headrace::python
