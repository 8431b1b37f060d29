// Loading plugins.
#include "plugin/loader.h"
#include "plugin/locations.h"
#include "python/bindings.h"
#include "python/gil.h"

namespace headrace::python {
namespace {

template <void (*kLoad)(const std::string&, plugin::LoadOptions)>
void load(nb::handle path, bool global_symbols, bool allow_fail) {
  const std::string bytes = to_bytes(path);
  const WithoutGil released;
  kLoad(bytes, {global_symbols, allow_fail});
}

nb::list loaded_plugins() {
  return list_of(plugin::loaded(), [](const plugin::Loaded& each) {
    return nb::make_tuple(to_text(each.path), each.abi, list_of(each.operators, to_text));
  });
}

nb::list refused_plugins() {
  return list_of(plugin::refused(), [](const plugin::Refused& each) {
    return nb::make_tuple(to_text(each.path), to_text(each.cause),
                          list_of(each.operators, to_text));
  });
}

}  // namespace

void bind_plugins(nb::module_& module) {
  module.def("load_library", load<plugin::load_library>);
  module.def("load_directory", load<plugin::load_directory>);
  module.def("load_default_plugins", plugin::load_default_plugins, nb::call_guard<WithoutGil>());
  module.def("uses_default_plugin_folder", plugin::uses_default_folder);
  module.def("loaded_plugins", loaded_plugins);
  module.def("refused_plugins", refused_plugins);
  module.def("load_dali_libraries", plugin::load_dali_libraries);
  module.def("library_folder", [] { return to_text(plugin::own_folder()); });
}

}  // namespace headrace::python
