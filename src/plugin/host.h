// The table of functions that plugins call.
#pragma once

#include "headrace/plugin_abi.h"

namespace headrace::plugin {

const HeadraceHost& host();

}  // namespace headrace::plugin
