// Operators' schemas, and the specs of their uses.
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <array>
#include <type_traits>

#include "op/registry.h"
#include "op/spec.h"
#include "python/bindings.h"

namespace headrace::python {
namespace {

// In the order of their enums.
constexpr std::array kKindNames{"bool",   "int",   "float",      "str",
                                "layout", "dtype", "image_type", "interpolation"};
constexpr std::array kInputDeviceNames{"operator", "host", "any"};

template <class T>
T element_from(nb::handle item) {
  if constexpr (std::is_same_v<T, std::string>) {
    return to_bytes(item);
  } else if constexpr (std::is_same_v<T, float>) {
    return static_cast<float>(nb::cast<double>(item));
  } else {
    return nb::cast<T>(item);
  }
}

template <class T>
ArgValue list_from(const nb::list& items) {
  std::vector<T> values;
  values.reserve(items.size());
  for (const nb::handle item : items) values.push_back(element_from<T>(item));
  return values;
}

// Python passes every value as a list of one type; normalizing unwraps the scalars.
ArgValue value_from(const nb::list& items) {
  if (nb::len(items) == 0) return std::vector<int64_t>{};
  const nb::object first = items[0];
  if (PyBool_Check(first.ptr())) return list_from<bool>(items);
  if (PyLong_Check(first.ptr())) return list_from<int64_t>(items);
  if (PyFloat_Check(first.ptr())) return list_from<float>(items);
  return list_from<std::string>(items);
}

template <class T>
nb::object to_python(const T& value) {
  return nb::cast(value);
}

template <class T>
nb::list to_python(const std::vector<T>& values) {
  nb::list items;
  for (const T& value : values) items.append(value);
  return items;
}

template <class Items, class Convert>
nb::list to_list(const Items& items, Convert convert) {
  nb::list list;
  for (const auto& item : items) list.append(convert(item));
  return list;
}

Backend backend_named(std::string_view name) {
  for (const Backend backend : {Backend::kCpu, Backend::kGpu, Backend::kMixed}) {
    if (to_string(backend) == name) return backend;
  }
  fail(ErrorKind::kValue, "device must be \"cpu\", \"gpu\" or \"mixed\", not \"{}\"", name);
}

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
                     return std::visit(
                         [](const auto& value) -> nb::object { return to_python(value); },
                         *self.default_value);
                   })
      .def_ro("required", &ArgInfo::required)
      .def_ro("per_sample", &ArgInfo::per_sample)
      .def_ro("per_frame", &ArgInfo::per_frame)
      .def_ro("is_hint", &ArgInfo::hint)
      .def_ro("renamed_to", &ArgInfo::renamed_to);

  nb::class_<InputInfo>(module, "Input")
      .def_ro("name", &InputInfo::name)
      .def_ro("doc", &InputInfo::doc)
      .def_prop_ro("layouts",
                   [](const InputInfo& self) {
                     return to_list(self.allowed_layouts,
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
      .def_ro("unbuilt", &OpSchema::unbuilt)
      .def_prop_ro("backends",
                   [](const OpSchema& self) {
                     return to_list(self.backends,
                                    [](Backend backend) { return to_string(backend); });
                   })
      .def_prop_ro("inputs", [copy](const OpSchema& self) { return to_list(self.inputs, copy); })
      .def_prop_ro("arguments",
                   [copy](const OpSchema& self) { return to_list(self.arguments, copy); })
      .def_ro("min_inputs", &OpSchema::min_inputs)
      .def_ro("max_inputs", &OpSchema::max_inputs)
      // False for any operator that declares its own count, which may depend on the arguments.
      .def_prop_ro("always_has_one_output",
                   [](const OpSchema& self) {
                     return self.num_outputs.target_type() == OpSchema().num_outputs.target_type();
                   })
      .def_prop_ro("is_built_in", [](const OpSchema& self) { return self.library.empty(); })
      .def_ro("is_random", &OpSchema::is_random)
      .def_ro("never_pruned", &OpSchema::never_pruned)
      .def_ro("is_hidden", &OpSchema::is_hidden);

  module.def("find_schema", registry::find, nb::rv_policy::reference);
  module.def("schemas", [] {
    return to_list(registry::all(), [](const OpSchema* schema) {
      return nb::cast(schema, nb::rv_policy::reference);
    });
  });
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
      .def("join_seed_group",
           [](OpSpec& self, nb::handle group) { self.seed_group = to_bytes(group); })
      .def_rw("preserve", &OpSpec::preserve)
      .def_rw("named_by_user", &OpSpec::named_by_user)
      .def("add_input", [](OpSpec& self, const EdgeRef& edge) { self.inputs.push_back(edge); })
      .def("add_output", [](OpSpec& self, const EdgeRef& edge) { self.outputs.push_back(edge); })
      .def("set_argument",
           [](OpSpec& self, const std::string& name, const nb::list& values) {
             self.arguments[name] = value_from(values);
           })
      .def("set_argument_input", [](OpSpec& self, const std::string& name,
                                    const EdgeRef& edge) { self.argument_inputs[name] = edge; })
      .def("add_frame",
           [](OpSpec& self, nb::handle file, int line, nb::handle function, nb::handle code) {
             self.origin.push_back({to_bytes(file), line, to_bytes(function), to_bytes(code)});
           })
      // Returns the number of outputs.
      .def("normalize", [](OpSpec& self) {
        const OpSchema& schema = registry::get(self.schema);
        try {
          schema.normalize(self);
          return schema.num_outputs(self);
        } catch (const Error& error) {
          fail(error.kind(), "{}: {}", self.display_name, error.what());
        }
      });
}

}  // namespace

void bind_schemas(nb::module_& module) {
  bind_parameters(module);
  bind_schema(module);
  bind_spec(module);
}

}  // namespace headrace::python
