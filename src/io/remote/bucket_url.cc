#include "io/remote/bucket_url.h"

#include <algorithm>

#include "core/error.h"
#include "io/fs/url.h"

namespace headrace::io {

BucketAndKey::BucketAndKey(std::string_view url) {
  std::string_view rest = url.substr(scheme_of(url).size() + 3);
  bucket = rest.substr(0, rest.find('/'));
  // It may become part of a host's name.
  if (bucket.empty() || bucket.starts_with('.') || percent_encode(bucket) != bucket) {
    fail(ErrorKind::kValue, "\"{}\" does not begin with the name of a bucket", url);
  }
  rest.remove_prefix(std::min(bucket.size() + 1, rest.size()));
  while (!rest.empty()) {
    const std::string_view part = rest.substr(0, std::min(rest.find('/'), rest.size() - 1) + 1);
    rest.remove_prefix(part.size());
    if (part == "../" || part == "..") {
      if (key.empty()) fail(ErrorKind::kValue, "\"{}\" leads out of its bucket", url);
      key.pop_back();
      key.resize(key.rfind('/') + 1);
    } else if (part != "./" && part != ".") {
      key += part;
    }
  }
}

std::string BucketAndKey::listing_query(const std::string& position) const {
  std::string query = "?";
  if (!position.empty()) query += "continuation-token=" + percent_encode(position) + "&";
  query += "delimiter=%2F&list-type=2";
  return key.empty() ? query : query + "&prefix=" + percent_encode(as_prefix());
}

std::string trimmed_endpoint(std::string endpoint) {
  endpoint.resize(endpoint.find_last_not_of('/') + 1);
  return endpoint;
}

}  // namespace headrace::io
