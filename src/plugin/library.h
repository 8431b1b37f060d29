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

  // Its own, and those of the libraries that it links to.
  std::vector<EntryPoint> entry_points;
};

Library open_library(const std::string& name);

// Lets libraries that are opened later use this one's symbols.
void share_symbols(const Library& library);

}  // namespace headrace::plugin
