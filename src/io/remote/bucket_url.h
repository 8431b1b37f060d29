// The URLs of object stores.
#pragma once

#include <string>
#include <string_view>

namespace headrace::io {

// "." and ".." in the key are resolved, as readers join them in.
struct BucketAndKey {
  explicit BucketAndKey(std::string_view url);

  std::string bucket, key;

  // With its slash, unless it is the bucket's top.
  std::string as_prefix() const { return key.empty() || key.ends_with('/') ? key : key + '/'; }

  // In the order and the encoding in which it is signed.
  std::string listing_query(const std::string& position) const;
};

// `endpoint` without the slashes at its end.
std::string trimmed_endpoint(std::string endpoint);

}  // namespace headrace::io
