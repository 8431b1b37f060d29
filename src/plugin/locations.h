// Where shared libraries are, our own among them.
#pragma once

#include <optional>
#include <string>

namespace headrace::plugin {

// The first file of that name on the system loader's search path, where an empty entry does not
// stand for the current folder. The loader's cache is not consulted.
std::optional<std::string> search_for(const std::string& name);

// The folder that libheadrace.so is in.
const std::string& own_folder();

// Where libheadrace.so is mapped.
const void* own_base_address();

}  // namespace headrace::plugin
