// Opens a shared library with the system's loader, once it is known to be safe to.
#pragma once

#include <string>
#include <vector>

#include "headrace/plugin_abi.h"

namespace headrace::plugin {

struct EntryPoint {
  HeadraceStatus (*function)(const HeadraceHost*, HeadraceRegistrar*);
  int abi;
};

struct Library {
  std::string path;       // absolute
  std::string opened_as;  // what the system's loader knows it by

  // Those of the libraries that it links to, and then its own.
  std::vector<EntryPoint> entry_points;

  // Why it must be refused, if that showed only once it was open.
  std::string flaw;
};

Library open_library(const std::string& name);

// These take a file that is mapped already, by the system loader's name for it. The program's name
// is empty.

// Without entry points, unless the file has one of its own. If so, it stays mapped from now on.
Library find_mapped(const std::string& name);

// Throws if the file has operators that Headrace cannot reach.
void check_mapped_fit(const std::string& name);

void open_dali_libraries();

// Lets libraries that are opened later use this one's symbols.
void share_symbols(const Library& library);

}  // namespace headrace::plugin
