// libcurl. It is loaded on first use and not linked, since it brings many libraries with it.
#pragma once

#include <curl/curl.h>

namespace headrace::io {

#define HEADRACE_CURL_FUNCTIONS(X) \
  X(curl_easy_cleanup)             \
  X(curl_easy_getinfo)             \
  X(curl_easy_init)                \
  X(curl_easy_reset)               \
  X(curl_easy_setopt)              \
  X(curl_easy_strerror)            \
  X(curl_global_init)              \
  X(curl_multi_add_handle)         \
  X(curl_multi_cleanup)            \
  X(curl_multi_info_read)          \
  X(curl_multi_init)               \
  X(curl_multi_perform)            \
  X(curl_multi_remove_handle)      \
  X(curl_multi_wait)               \
  X(curl_slist_append)             \
  X(curl_slist_free_all)           \
  X(curl_version_info)

struct CurlFunctions {
#define HEADRACE_DECLARE(name) decltype(&::name) name;
  HEADRACE_CURL_FUNCTIONS(HEADRACE_DECLARE)
#undef HEADRACE_DECLARE
};

// Throws an error of the kind kSystem if the library is not installed.
const CurlFunctions& curl();

// The system's certificate authorities. Empty if there are none, or if libcurl knows them itself.
const char* default_ca_file();

// Throws if the installed version would sign S3's requests wrongly.
void require_curl_that_signs();

}  // namespace headrace::io
