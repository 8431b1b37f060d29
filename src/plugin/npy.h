// Lends plugins the library's parser of .npy headers.
#pragma once

#include "headrace/plugin_abi.h"

namespace headrace::plugin {

// As in HeadraceHost.
HeadraceStatus parse_npy(HeadraceText start, size_t file_size, HeadraceNpyHeader* header);

}  // namespace headrace::plugin
