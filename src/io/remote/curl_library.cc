#include "io/remote/curl_library.h"

#include <dlfcn.h>

#include "core/error.h"

namespace headrace::io {
namespace {

constexpr const char* kFromConda =
    "`conda install -c conda-forge libcurl` and its folder in LD_LIBRARY_PATH";

void* require_loaded(void* found) {
  if (found != nullptr) return found;
  fail(ErrorKind::kSystem,
       "URLs need libcurl, which cannot be loaded ({}); install it with `apt install libcurl4`, or "
       "with {}",
       dlerror(), kFromConda);
}

CurlFunctions load_curl() {
  void* library = require_loaded(dlopen("libcurl.so.4", RTLD_LAZY));
  CurlFunctions functions{};
#define HEADRACE_FIND(name) \
  functions.name = reinterpret_cast<decltype(&::name)>(require_loaded(dlsym(library, #name)));
  HEADRACE_CURL_FUNCTIONS(HEADRACE_FIND)
#undef HEADRACE_FIND
  if (const CURLcode code = functions.curl_global_init(CURL_GLOBAL_DEFAULT); code != CURLE_OK) {
    fail(ErrorKind::kSystem, "libcurl cannot start: {}", functions.curl_easy_strerror(code));
  }
  return functions;
}

}  // namespace

const CurlFunctions& curl() {
  static const CurlFunctions functions = load_curl();
  return functions;
}

void require_curl_that_signs() {
  // Earlier ones leave our x-amz-* headers out of the signature.
  const curl_version_info_data* installed = curl().curl_version_info(CURLVERSION_FIRST);
  if (installed->version_num >= CURL_VERSION_BITS(7, 86, 0)) return;
  fail(ErrorKind::kSystem,
       "signing requests to S3 needs libcurl 7.86 or later, but {} is installed; get one with {}",
       installed->version, kFromConda);
}

}  // namespace headrace::io
