// What the user's Python callbacks need: the mailbox of functions, and parts of worker processes.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/vector.h>
#include <unistd.h>

#include <chrono>
#include <thread>

#include "core/os.h"
#include "python/bindings.h"
#include "python/gil.h"
#include "python/keep_alive.h"
#include "python/mailbox.h"

namespace headrace::python {
namespace {

std::optional<Call> take(Mailbox& mailbox) {
  release_borrowed_memory();
  const WithoutGil unlocked;
  std::optional<Call> call = mailbox.take();
  if (call && call->gpu_id) {
    // Array libraries work on the thread's current GPU, and a thread serves just one pipeline.
    thread_local const gpu::DeviceScope scope(*call->gpu_id);
  }
  return call;
}

// A native thread, because the callback may be stuck with the GIL in its hands.
void exit_on_hangup(int socket, int grace_ms) {
  std::thread([=] {
    os::wait_for_hangup(socket);
    std::this_thread::sleep_for(std::chrono::milliseconds(grace_ms));
    _exit(0);
  }).detach();
}

// Conda's Python is built without os.memfd_create.
int create_memory_file() {
  const int descriptor = os::create_memory_file();
  if (descriptor >= 0) return descriptor;
  PyErr_SetFromErrno(PyExc_OSError);
  nb::raise_python_error();
}

}  // namespace

void bind_callbacks(nb::module_& module) {
  nb::class_<Call>(module, "Call")
      .def_ro("function", &Call::function)
      .def_ro("size", &Call::size)
      .def_ro("gpu_id", &Call::gpu_id)
      .def_prop_ro(
          "inputs", [](const Call& self) { return self.inputs; }, nb::rv_policy::move);

  nb::class_<Mailbox>(module, "Mailbox")
      .def_static("open", Mailbox::open)
      .def("take", take)
      .def("reply",
           [](Mailbox& self, std::vector<TensorList> outputs) {
             self.reply({.outputs = std::move(outputs)});
           })
      .def(
          "fail",
          [](Mailbox& self, nb::handle message, std::optional<int> sample) {
            self.reply({.error = to_bytes(message), .failed_sample = sample});
          },
          nb::arg("message"), nb::arg("sample").none())
      .def("close", &Mailbox::close)
      .def_prop_ro("is_closed", &Mailbox::is_closed);

  module.def("exit_on_hangup", exit_on_hangup);
  module.def("create_memory_file", create_memory_file);
}

}  // namespace headrace::python
