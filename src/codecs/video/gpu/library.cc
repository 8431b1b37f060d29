#include "codecs/video/gpu/library.h"

#include <dlfcn.h>

#include <optional>

namespace headrace::codecs::video::nvdec {
namespace {

std::optional<Functions> load() {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY);
  void* video = dlopen("libnvcuvid.so.1", RTLD_LAZY);
  if (driver == nullptr || video == nullptr) return std::nullopt;
  bool has_all = true;
  const auto find = [&](const char* name) {
    void* found = dlsym(video, name);
    if (found == nullptr) found = dlsym(driver, name);
    has_all &= found != nullptr;
    return found;
  };
  Functions functions{};
#define HEADRACE_FIND(name) functions.name = reinterpret_cast<t##name*>(find(#name));
  HEADRACE_NVDEC_FUNCTIONS(HEADRACE_FIND)
#undef HEADRACE_FIND
  return has_all ? std::optional(functions) : std::nullopt;
}

}  // namespace

const Functions* api() {
  static const std::optional<Functions> functions = load();
  return functions ? &*functions : nullptr;
}

}  // namespace headrace::codecs::video::nvdec
