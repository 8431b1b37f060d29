// Operators' schemas.
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <array>

#include "op/registry.h"
#include "python/arguments.h"
#include "python/bindings.h"

namespace headrace::python {
namespace {

// In the order of their enums.
constexpr std::array kKindNames{"bool",   "int",   "float",      "str",
                                "layout", "dtype", "image_type", "interpolation"};
constexpr std::array kInputDeviceNames{"operator", "host", "any"};

void bind_parameters(nb::module_& module) {
  nb::class_<ArgInfo>(module, "Argument")
      .def_ro("name", &ArgInfo::name)
      .def_ro("doc", &ArgInfo::doc)
      .def_prop_ro(
          "kind",
          [](const ArgInfo& self) { return kKindNames.at(static_cast<int>(self.type.kind)); })
      .def_prop_ro("is_list", [](const ArgInfo& self) { return self.type.is_list; })
      .def_prop_ro("type_name", [](const ArgInfo& self) { return to_string(self.type); })
      .def_prop_ro("default",
                   [](const ArgInfo& self) -> nb::object {
                     if (!self.default_value) return nb::none();
                     return value_to_python(*self.default_value);
                   })
      .def_ro("required", &ArgInfo::required)
      .def_ro("per_sample", &ArgInfo::per_sample)
      .def_ro("per_frame", &ArgInfo::per_frame)
      .def_ro("is_hint", &ArgInfo::hint)
      .def_ro("is_obsolete", &ArgInfo::obsolete)
      .def_ro("is_table", &ArgInfo::is_table)
      .def_prop_ro("words_for_bools",
                   [](const ArgInfo& self) { return list_of(self.words_for_bools); })
      .def_ro("renamed_to", &ArgInfo::renamed_to);

  nb::class_<InputInfo>(module, "Input")
      .def_ro("name", &InputInfo::name)
      .def_ro("doc", &InputInfo::doc)
      .def_prop_ro("layouts",
                   [](const InputInfo& self) {
                     return list_of(self.allowed_layouts,
                                    [](const Layout& layout) { return layout.str(); });
                   })
      .def_prop_ro(
          "device",
          [](const InputInfo& self) { return kInputDeviceNames.at(static_cast<int>(self.device)); })
      .def_ro("is_optional", &InputInfo::is_optional);
}

void bind_schema(nb::module_& module) {
  const auto copy = [](const auto& item) { return item; };
  nb::class_<OpSchema>(module, "Schema")
      .def_ro("name", &OpSchema::name)
      .def_ro("doc", &OpSchema::doc)
      .def_ro("alias_of", &OpSchema::alias_of)
      .def_prop_ro("backends",
                   [](const OpSchema& self) {
                     return list_of(self.backends,
                                    [](Backend backend) { return to_string(backend); });
                   })
      .def_prop_ro("inputs", [copy](const OpSchema& self) { return list_of(self.inputs, copy); })
      .def_prop_ro("arguments",
                   [copy](const OpSchema& self) { return list_of(self.arguments, copy); })
      .def_ro("min_inputs", &OpSchema::min_inputs)
      .def_ro("max_inputs", &OpSchema::max_inputs)
      // False for any operator that declares its own count, which may depend on the arguments.
      .def_prop_ro("always_has_one_output",
                   [](const OpSchema& self) {
                     return self.num_outputs.target_type() == OpSchema().num_outputs.target_type();
                   })
      .def_prop_ro("is_built_in", [](const OpSchema& self) { return self.library.empty(); })
      .def_ro("is_random", &OpSchema::is_random)
      .def_ro("is_random_on_request", &OpSchema::is_random_on_request)
      .def_ro("never_pruned", &OpSchema::never_pruned)
      .def_ro("is_hidden", &OpSchema::is_hidden);

  module.def("find_schema", registry::find, nb::rv_policy::reference);
  module.def("schemas", [] {
    return list_of(registry::all(), [](const OpSchema* schema) {
      return nb::cast(schema, nb::rv_policy::reference);
    });
  });
}

}  // namespace

void bind_schemas(nb::module_& module) {
  bind_parameters(module);
  bind_schema(module);
}

}  // namespace headrace::python
