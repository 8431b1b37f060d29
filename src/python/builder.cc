// The specs of operators' uses, and the rules that complete them.
#include "graph/builder.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "graph/seeds.h"
#include "op/registry.h"
#include "python/arguments.h"
#include "python/bindings.h"

namespace headrace::python {
namespace {

Backend backend_named(std::string_view name) {
  for (const Backend backend : {Backend::kCpu, Backend::kGpu, Backend::kMixed}) {
    if (to_string(backend) == name) return backend;
  }
  fail(ErrorKind::kValue, "device must be \"cpu\", \"gpu\" or \"mixed\", not \"{}\"", name);
}

Device device_named(std::string_view name) { return name == "gpu" ? Device::kGpu : Device::kCpu; }

nb::list output_names(const OpSpec& spec) {
  return list_of(spec.outputs, [](const EdgeRef& output) { return to_text(output.name); });
}

// Arguments that are nodes count after the inputs.
const EdgeRef& any_input(const OpSpec& spec, size_t i) {
  if (i < spec.inputs.size()) return spec.inputs[i];
  for (size_t next = spec.inputs.size(); const auto& [name, edge] : spec.argument_inputs) {
    if (next++ == i) return edge;
  }
  fail(ErrorKind::kOutOfRange, "{} has no input {}", spec.display_name, i);
}

const EdgeRef& output_at(const OpSpec& spec, size_t i) {
  if (i < spec.outputs.size()) return spec.outputs[i];
  fail(ErrorKind::kOutOfRange, "{} has no output {}", spec.display_name, i);
}

bool is_lazy(const OpSpec& spec) {
  const auto given = spec.arguments.find("lazy_init");
  return given != spec.arguments.end() && given->second == ArgValue(true);
}

void bind_spec(nb::module_& module) {
  nb::class_<EdgeRef>(module, "Edge")
      .def("__init__", [](EdgeRef* self, nb::handle name, bool on_gpu) {
        new (self) EdgeRef{to_bytes(name), on_gpu ? Device::kGpu : Device::kCpu};
      });

  nb::class_<OpSpec>(module, "Spec")
      .def("__init__",
           [](OpSpec* self, const std::string& schema, nb::handle name, std::string_view backend,
              const std::string& display_name) {
             new (self) OpSpec{.schema = schema,
                               .name = to_bytes(name),
                               .backend = backend_named(backend),
                               .display_name = display_name};
           })
      .def_prop_ro("name", [](const OpSpec& self) { return to_text(self.name); })
      .def_prop_ro("is_input",
                   [](const OpSpec& self) { return registry::get(self.schema).is_input; })
      .def_prop_ro("is_lazy", is_lazy)
      .def_rw("preserve", &OpSpec::preserve)
      .def_rw("named_by_user", &OpSpec::named_by_user)
      .def("add_input", [](OpSpec& self, const EdgeRef& edge) { self.inputs.push_back(edge); })
      .def_prop_ro("output_names", output_names)
      // DALI's names, for scripts that look at `node.source.spec`.
      .def("NumInput",
           [](const OpSpec& self) { return self.inputs.size() + self.argument_inputs.size(); })
      .def("NumRegularInput", [](const OpSpec& self) { return self.inputs.size(); })
      .def("NumOutput", [](const OpSpec& self) { return self.outputs.size(); })
      .def("InputName",
           [](const OpSpec& self, size_t i) { return to_text(any_input(self, i).name); })
      .def("InputDevice",
           [](const OpSpec& self, size_t i) { return to_string(any_input(self, i).device); })
      .def("OutputName",
           [](const OpSpec& self, size_t i) { return to_text(output_at(self, i).name); })
      .def("OutputDevice",
           [](const OpSpec& self, size_t i) { return to_string(output_at(self, i).device); })
      .def("set_argument",
           [](OpSpec& self, const std::string& name, const nb::list& values) {
             self.arguments[name] = value_from(values);
           })
      .def("set_argument_input", [](OpSpec& self, const std::string& name,
                                    const EdgeRef& edge) { self.argument_inputs[name] = edge; })
      .def("add_frame",
           [](OpSpec& self, nb::handle file, int line, nb::handle function, nb::handle code) {
             self.origin.push_back({to_bytes(file), line, to_bytes(function), to_bytes(code)});
           });
}

template <auto kRule>
std::string_view with_device_names(const OpSchema& schema, int i, std::string_view backend,
                                   std::string_view made_on) {
  return to_string(kRule(schema, i, backend_named(backend), device_named(made_on)));
}

void bind_devices(nb::module_& module) {
  module.def("infer_backend", [](const std::vector<std::string>& names) {
    std::vector<Device> devices(names.size());
    std::ranges::transform(names, devices.begin(), device_named);
    return to_string(infer_backend(devices));
  });
  module.def("device_for_input", with_device_names<device_for_input>);
  module.def("place_input", with_device_names<place_input>);
}

// Each as a list, which is how Python holds arguments.
nb::dict arguments_of_constant(const nb::list& values, bool are_floats, int dtype,
                               std::vector<int64_t> shape, nb::handle layout) {
  std::variant<std::vector<int64_t>, std::vector<float>> numbers;
  if (are_floats) {
    const auto wide = nb::cast<std::vector<double>>(values);
    numbers = std::vector<float>(wide.begin(), wide.end());
  } else {
    numbers = nb::cast<std::vector<int64_t>>(values);
  }
  nb::dict arguments;
  for (const auto& [name, value] : constant_arguments(std::move(numbers), static_cast<DType>(dtype),
                                                      std::move(shape), to_bytes(layout))) {
    const nb::object held = value_to_python(value);
    arguments[name.c_str()] =
        nb::isinstance<nb::list>(held) ? held : nb::list(nb::make_tuple(held));
  }
  return arguments;
}

}  // namespace

void bind_builder(nb::module_& module) {
  bind_spec(module);
  bind_devices(module);

  nb::class_<Builder>(module, "Builder")
      .def(nb::init<std::string>())
      // All threads share one for the operators that they make outside pipelines.
      .def("complete", &Builder::complete, nb::arg("spec"), nb::arg("draws_like").none(),
           nb::lock_self());

  nb::class_<SeedSequence>(module, "SeedSequence")
      .def(nb::init<uint64_t>())
      // For a random operator. None if it has a seed of its own.
      .def("next", [](SeedSequence& self, const OpSpec& spec) {
        const uint64_t seed = self.next(spec, true);
        return own_seed(spec) ? std::nullopt : std::optional(seed);
      });

  module.def("natural_type", [](int dtype, double lowest, double highest) {
    return static_cast<int>(natural_type(static_cast<DType>(dtype), lowest, highest));
  });
  module.def("constant_arguments", arguments_of_constant);
}

}  // namespace headrace::python
