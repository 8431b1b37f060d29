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
    // A file system's errors have it already.
    const std::string quoted = printable(fmt::format("\"{}\"", path));
    if (std::string_view(error.what()).find(quoted) != std::string_view::npos) throw;
    fail(error.kind(), "\"{}\": {}", path, error.what());
  }
}

}  // namespace headrace::io
