// Makes the errors of a parser, which sees only bytes, name the file.
#pragma once

#include <string_view>

#include "core/error.h"

namespace headrace::io {

// Returns what `work()` does. An Error from it gains the path.
template <class Work>
auto about_file(std::string_view path, Work work) {
  try {
    return work();
  } catch (const Error& error) {
    fail(error.kind(), "\"{}\": {}", path, error.what());
  }
}

}  // namespace headrace::io
