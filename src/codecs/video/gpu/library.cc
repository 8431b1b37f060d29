#include "codecs/video/gpu/library.h"

#include <dlfcn.h>

namespace headrace::codecs::video::nvdec {
namespace {

class Finder {
 public:
  template <class Function>
  void find(Function*& function, const char* name) {
    void* found = has_all_ ? dlsym(video_, name) : nullptr;
    if (found == nullptr && has_all_) found = dlsym(driver_, name);
    has_all_ = found != nullptr;
    function = reinterpret_cast<Function*>(found);
  }

  bool has_all() const { return has_all_; }

 private:
  void* driver_ = dlopen("libcuda.so.1", RTLD_LAZY);
  void* video_ = dlopen("libnvcuvid.so.1", RTLD_LAZY);
  bool has_all_ = driver_ != nullptr && video_ != nullptr;
};

}  // namespace

#define HEADRACE_FIND(name) finder.find(functions.name, #name);

const Functions* api() {
  static Functions functions;
  static const bool is_found = [] {
    Finder finder;
    HEADRACE_NVDEC_FUNCTIONS(HEADRACE_FIND)
    return finder.has_all();
  }();
  return is_found ? &functions : nullptr;
}

const GreenFunctions* green_api() {
  static GreenFunctions functions;
  static const bool is_found = [] {
    Finder finder;
    HEADRACE_FIND(cuCtxFromGreenCtx)
    HEADRACE_FIND(cuDevResourceGenerateDesc)
    HEADRACE_FIND(cuDeviceGetDevResource)
    HEADRACE_FIND(cuGreenCtxCreate)
    HEADRACE_FIND(cuGreenCtxDestroy)
    return finder.has_all();
  }();
  return is_found ? &functions : nullptr;
}

#undef HEADRACE_FIND

}  // namespace headrace::codecs::video::nvdec
