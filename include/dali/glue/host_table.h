// Where the entry point leaves Headrace's table of functions.
#pragma once

#include <stdexcept>

#include "dali/glue/config.h"
#include "headrace/plugin_abi.h"

namespace dali {
inline namespace HEADRACE_HEADERS {
namespace glue {

inline const HeadraceHost* host_table = nullptr;

// Writes only once, since other threads may be reading.
inline void set_host(const HeadraceHost* table) {
  const HeadraceHost* none = nullptr;
  if (__atomic_load_n(&host_table, __ATOMIC_ACQUIRE) != nullptr) return;
  __atomic_compare_exchange_n(&host_table, &none, table, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
}

// A failure of Headrace's, on its way through the plugin.
struct HostError : std::runtime_error {
  HostError(HeadraceStatus code, const char* message) : std::runtime_error(message), status(code) {}
  HeadraceStatus status;
};

}  // namespace glue
}  // namespace HEADRACE_HEADERS
}  // namespace dali
