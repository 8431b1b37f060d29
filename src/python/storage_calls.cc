#include "python/storage_calls.h"

#include <optional>

#include "core/error.h"
#include "python/bindings.h"
#include "python/shutdown_gate.h"

namespace headrace::python {
namespace {

ShutdownGate storage_gate;

// The C API, since no destructor may touch Python while a thread is being ended. Null on failure.
PyObject* call_dispatcher(const char* function, const std::vector<std::string>& arguments) {
  PyObject* module = PyImport_ImportModule("headrace._storage.calls");
  PyObject* list = module != nullptr ? PyList_New(0) : nullptr;
  for (const std::string& argument : arguments) {
    if (list == nullptr) break;
    PyObject* bytes = PyBytes_FromStringAndSize(argument.data(), std::ssize(argument));
    if (bytes == nullptr || PyList_Append(list, bytes) != 0) Py_CLEAR(list);
    Py_XDECREF(bytes);
  }
  PyObject* result = list ? PyObject_CallMethod(module, "call", "sO", function, list) : nullptr;
  Py_XDECREF(list);
  Py_XDECREF(module);
  return result;
}

// The first part is the kind of error, and is empty if there was none.
std::vector<std::string> call_with_gil(const char* function,
                                       const std::vector<std::string>& arguments) {
  std::vector<std::string> parts;
  std::optional<PyGILState_STATE> state;
  try {
    state = PyGILState_Ensure();
    PyObject* result = call_dispatcher(function, arguments);
    if (result == nullptr) PyErr_Clear();
    for (Py_ssize_t i = 0; result != nullptr && i < PyList_Size(result); i++) {
      PyObject* part = PyList_GetItem(result, i);
      parts.emplace_back(PyBytes_AsString(part), PyBytes_Size(part));
    }
    Py_XDECREF(result);
    PyGILState_Release(*state);
  } catch (abi::__forced_unwind&) {
    while (true) pause();  // as in WithoutGil
  } catch (...) {
    PyGILState_Release(*state);
    throw;
  }
  return parts;
}

}  // namespace

std::vector<std::string> call_storage(const char* function,
                                      const std::vector<std::string>& arguments) {
  const ShutdownGate::Pass pass(storage_gate);
  if (!pass) fail(ErrorKind::kSystem, "the process is ending");
  std::vector<std::string> parts = call_with_gil(function, arguments);
  if (parts.empty()) fail(ErrorKind::kSystem, "Python could not run `{}`", function);
  if (parts[0] == "missing") fail(ErrorKind::kNotFound, "{}", parts[1]);
  if (parts[0] == "bad") fail("{}", parts[1]);
  if (!parts[0].empty()) fail(ErrorKind::kSystem, "{}", parts[1]);
  parts.erase(parts.begin());
  return parts;
}

void stop_storage_calls() { storage_gate.close(); }

}  // namespace headrace::python
