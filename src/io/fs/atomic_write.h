// Replacing a file in one step.
#pragma once

#include <string>
#include <string_view>

namespace headrace::io {

// Whatever happens, a power cut included, `path` holds either what it held before or all of
// `bytes`. A file that is replaced keeps its permissions, and a symbolic link keeps pointing to it.
void write_file_atomically(const std::string& path, std::string_view bytes);

}  // namespace headrace::io
