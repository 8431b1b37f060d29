// One try at a GET, on a connection that is kept for the next.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/fs/byte_source.h"
#include "io/remote/settings.h"

namespace headrace::io {

struct HttpRequest {
  std::string url;
  std::string redirected_to;  // where `url` led before; it is tried first
  std::optional<Extent> range;
  std::string unless_etag;  // asks for the status 304 if the object still has it

  // These go only to the scheme, host and port of `url`.
  std::vector<std::string> private_headers;
  std::string aws_region, aws_key_id, aws_secret;

  std::string ca_file = variable({"CURL_CA_BUNDLE", "SSL_CERT_FILE"});
  bool checks_certificate = true;
  Seconds timeout = storage_timeout();  // a quarter of it without a byte is a stall

  // A good response's body goes into `to`, or else into its `body`, up to `most` bytes.
  std::span<char> to;
  uint64_t most = 64 << 20;
};

struct HttpResponse {
  std::string url;  // after redirects
  int status = 0;
  std::map<std::string, std::string, std::less<>> headers;  // by their names in lower case
  std::string body;
  size_t received = 0;
  bool is_too_long = false;  // and so was not taken to its end

  std::string failure;  // why the exchange did not end well, whatever the status
  bool failure_is_transient = false;

  bool is_good() const { return status == 200 || status == 206; }
  std::string_view header(std::string_view name) const;
};

// Follows redirects. Throws if this thread's ReadGroup ends.
HttpResponse http_get(const HttpRequest& request);

// Such as "https://host:8443".
std::string_view origin_of(std::string_view url);

}  // namespace headrace::io
