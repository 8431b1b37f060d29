// What a server, a settings file, the cache or a user's URL holds is refused, or makes sense.
#include <cstdlib>
#include <string>

#include "core/error.h"
#include "core/secrets.h"
#include "io/fs/patterns.h"
#include "io/remote/bucket_url.h"
#include "io/remote/disk_cache.h"
#include "io/remote/responses.h"
#include "io/remote/settings.h"

using namespace headrace;

namespace {

template <class Check>
void holds_or_is_refused(Check check) {
  try {
    if (!check()) std::abort();
  } catch (const Error&) {
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  const std::string_view text(data, size);
  holds_or_is_refused([&] { return io::parse_bucket_listing(text).entries.size() <= size; });
  holds_or_is_refused([&] { return io::parse_hub_listing(text).size() <= size; });
  holds_or_is_refused([&] { return io::expand_braces(text, 100).size() <= 100; });
  holds_or_is_refused([&] {
    const std::string key = "/" + io::BucketAndKey("s3://" + std::string(text)).key + "/";
    return key.find("/../") == std::string::npos;
  });

  const auto range = io::parse_content_range(text);
  if (range && (range->part.size == 0 || !range->part.lies_within(range->total))) std::abort();
  const auto entry = io::parse_cache_entry(std::string(text));
  if (entry && entry->bytes.size() + entry->etag.size() > size) std::abort();
  for (const size_t part :
       {io::next_link(text).size(), io::bucket_error_code(text).size(),
        io::ini_value(text, "default", "region").size(), without_secrets(text).size()}) {
    if (part > size) std::abort();
  }
  if (holds_secret(text) && without_secrets(text) == text && text.find('?') == text.npos)
    std::abort();
  return 0;
}
