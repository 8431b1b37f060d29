// Running native code without the GIL.
//
// On a free-threaded Python, "with the GIL" means that the thread is attached to the interpreter,
// and keeps no other thread out. So shared state needs a mutex, or `nb::lock_self`, which
// `WithoutGil` suspends. Never call Python under a mutex: its collector pauses all threads, and
// would wait for ever for one that waits for that mutex.
#pragma once

#include <cxxabi.h>
#include <nanobind/nanobind.h>
#include <unistd.h>

namespace headrace::python {

class WithoutGil {
 public:
  WithoutGil() : thread_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;

  // Python ends a daemon thread that asks for the GIL during shutdown by unwinding it, which
  // would abort the process from here. Such a thread sleeps until the process ends instead.
  ~WithoutGil() {
    try {
      PyEval_RestoreThread(thread_);
    } catch (abi::__forced_unwind&) {
      while (true) pause();
    }
  }

 private:
  PyThreadState* thread_;
};

}  // namespace headrace::python
