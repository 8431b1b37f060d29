// The native half of the Python package. It is private, and thin: python/headrace gives it
// DALI's shape.
#include "core/error.h"
#include "core/warning.h"
#include "python/bindings.h"
#include "python/keep_alive.h"

namespace headrace::python {
namespace {

void translate_error(const std::exception_ptr& exception, void* /*payload*/) {
  try {
    std::rethrow_exception(exception);
  } catch (const Error& error) {
    try {
      const nb::object classes = nb::module_::import_("headrace.errors").attr("_BY_KIND");
      const nb::object type = classes[static_cast<int>(error.kind())];
      PyErr_SetObject(type.ptr(), to_text(error.what()).ptr());
    } catch (nb::python_error& failure) {
      failure.restore();
    }
  }
}

}  // namespace

std::string to_bytes(nb::handle text) {
  nb::object value = nb::steal(PyOS_FSPath(text.ptr()));
  if (value && PyUnicode_Check(value.ptr())) {
    value = nb::steal(PyUnicode_EncodeFSDefault(value.ptr()));
  }
  if (!value) nb::raise_python_error();
  return std::string(view_of(nb::borrow<nb::bytes>(value)));
}

nb::str to_text(std::string_view bytes) {
  PyObject* text =
      PyUnicode_DecodeFSDefaultAndSize(bytes.data(), static_cast<Py_ssize_t>(bytes.size()));
  if (text == nullptr) nb::raise_python_error();
  return nb::steal<nb::str>(text);
}

}  // namespace headrace::python

NB_MODULE(_native, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace headrace;
  using namespace headrace::python;

  // Frameworks and daemon threads may rightly hold our objects until the process ends.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate_error);
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(stop_waking_python));
  collect_warnings();

  module.attr("version") = HEADRACE_VERSION;
  module.def("gpu_count", gpu::device_count);
  module.def("current_gpu", gpu::current_device);
  module.def("take_warnings", [] { return list_of(take_warnings(), to_text); });

  bind_schemas(module);
  bind_builder(module);
  bind_tensors(module);
  bind_definition(module);
  bind_pipeline(module);
  bind_eager_pipeline(module);
  bind_plugins(module);
  bind_indexes(module);
  bind_storage(module);
  bind_tables(module);
  bind_videos(module);
  bind_sampling(module);
  bind_inspection(module);
  bind_profiling(module);
  bind_callbacks(module);
  bind_about(module);
}
