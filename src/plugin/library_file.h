// Reads what a shared library is, without running any of it.
#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace headrace::plugin {

// An entry point is called this, followed by the version of the ABI.
constexpr std::string_view kEntryPrefix = "headrace_plugin_v";

struct LibraryFile {
  std::pair<dev_t, ino_t> identity;
  bool is_shared = false;
  int abi = 0;                       // of its newest entry point; 0 if it exports none
  bool has_entry = false;            // even if the linker has hidden it
  bool needs_dali_abi = false;       // it imports C++ symbols that only DALI has
  std::vector<std::string> imports;  // the functions and data that it cannot do without
};

// Throws if the file is not a whole library or program for this machine.
LibraryFile inspect(const std::string& path);

}  // namespace headrace::plugin
