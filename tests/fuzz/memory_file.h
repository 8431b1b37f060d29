// A fuzzer's input as a file, for parsers that take a path.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <string>

#include "core/error.h"
#include "core/warning.h"

// Calls `parse(path)`, which may refuse the input with an Error and may warn.
template <class Parse>
int parse_as_file(const char* data, size_t size, Parse parse) {
  static const int descriptor = memfd_create("input", 0);
  if (ftruncate(descriptor, 0) != 0 || pwrite(descriptor, data, size, 0) < 0) std::abort();
  headrace::collect_warnings();
  headrace::take_warnings();
  try {
    parse("/proc/self/fd/" + std::to_string(descriptor));
  } catch (const headrace::Error&) {
    return 0;
  }
  return 0;
}
