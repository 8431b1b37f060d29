// Running native code without the GIL.
#pragma once

#include <cxxabi.h>
#include <nanobind/nanobind.h>
#include <unistd.h>

#include <chrono>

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

// Calls `wait_for(timeout)` without the GIL until it returns true. Signal handlers run between the
// calls, so Ctrl-C ends the wait.
template <class Wait>
void wait_interruptibly(Wait wait_for) {
  constexpr std::chrono::milliseconds kSlice{50};
  while (true) {
    if (const WithoutGil unlocked; wait_for(kSlice)) return;
    if (PyErr_CheckSignals() != 0) nanobind::raise_python_error();
  }
}

}  // namespace headrace::python
