// State that a forked child must not inherit: connections, and whatever a lock guards.
#pragma once

#include <pthread.h>

namespace headrace::io {

// The process's one T. It is never destroyed, since reads may outlive static destructors.
template <class T>
T& per_process() {
  static T* object = [] {
    pthread_atfork(nullptr, nullptr, [] { object = new T; });
    return new T;
  }();
  return *object;
}

}  // namespace headrace::io
