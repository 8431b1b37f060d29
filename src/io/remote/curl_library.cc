#include "io/remote/curl_library.h"

#include <unistd.h>

#include "core/error.h"
#include "core/lazy_library.h"

namespace headrace::io {
namespace {

constexpr const char* kFromConda =
    "`conda install -c conda-forge libcurl` and its folder in LD_LIBRARY_PATH";

CurlFunctions load_curl() {
  const LazyLibrary library({
      .need = "URLs need libcurl",
      .bundled = "libheadrace_curl.so",
      .system = "libcurl.so.4",
      .cure = fmt::format("install it with `apt install libcurl4`, or with {}", kFromConda),
  });
  CurlFunctions functions{};
#define HEADRACE_FIND(name) library.find(functions.name, #name);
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

const char* default_ca_file() {
  if (!LazyLibrary::is_bundled()) return "";
  // Where Debian and Ubuntu, Red Hat and Amazon Linux, and SUSE keep it.
  for (const char* file : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                           "/etc/ssl/ca-bundle.pem"}) {
    if (access(file, R_OK) == 0) return file;
  }
  return "";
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
