#include "core/lazy_library.h"

#include <dlfcn.h>

#include <utility>

#include "core/error.h"

namespace headrace {

bool LazyLibrary::is_bundled() { return HEADRACE_IS_BUNDLED; }

LazyLibrary::LazyLibrary(Names names)
    : names_(std::move(names)),
      handle_(require_found(
          dlopen((is_bundled() ? names_.bundled : names_.system).c_str(), RTLD_LAZY))) {}

void* LazyLibrary::address_of(const char* name) const {
  return require_found(dlsym(handle_, name));
}

void* LazyLibrary::require_found(void* found) const {
  if (found != nullptr) return found;
  fail(ErrorKind::kSystem, "{}, which cannot be loaded ({}); {}", names_.need, dlerror(),
       is_bundled() ? "it comes with Headrace, so install that again" : names_.cure);
}

}  // namespace headrace
