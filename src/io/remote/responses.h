// Parsers of what servers answer.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/fs/file_system.h"

namespace headrace::io {

struct ContentRange {
  Extent part;
  uint64_t total = 0;
};

// Of "bytes 0-99/1234".
std::optional<ContentRange> parse_content_range(std::string_view header);

// The URL in a Link header that is marked as the next, or "".
std::string_view next_link(std::string_view header);

struct ListingPage {
  std::vector<Entry> entries;  // named by their whole keys, with no slash at the end
  std::string next;            // asks for the next page; empty on the last
};

// S3's ListObjectsV2, which Google Cloud Storage speaks too.
ListingPage parse_bucket_listing(std::string_view xml);

// A word such as "NoSuchKey", or "". The rest of S3's errors may repeat the request's keys.
std::string bucket_error_code(std::string_view xml);

// A folder of a repository on the Hugging Face Hub.
std::vector<Entry> parse_hub_listing(std::string_view json);

}  // namespace headrace::io
