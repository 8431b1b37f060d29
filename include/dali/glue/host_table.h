// Where the entry point leaves Headrace's table of functions.
#pragma once

#include <stdexcept>

#include "dali/glue/config.h"
#include "headrace/plugin_abi.h"

namespace dali {
inline namespace HEADRACE_HEADERS {
namespace glue {

inline const HeadraceHost* host_table = nullptr;

// A failure of Headrace's, on its way through the plugin.
struct HostError : std::runtime_error {
  HostError(HeadraceStatus code, const char* message) : std::runtime_error(message), status(code) {}
  HeadraceStatus status;
};

}  // namespace glue
}  // namespace HEADRACE_HEADERS
}  // namespace dali
