// Taking URLs apart. An HTTP URL is percent-encoded and may have a query. In any other, what
// follows the scheme is taken as it is, like a path.
#pragma once

#include <string>
#include <string_view>

namespace headrace::io {

// What stands before "://"; empty for a plain path.
std::string_view scheme_of(std::string_view path);

bool is_http(std::string_view path);

// Everything up to an HTTP URL's query; all of any other path.
std::string_view before_query(std::string_view path);

// Escapes every byte but letters, digits, "-._~" and those in `kept`.
std::string percent_encode(std::string_view text, std::string_view kept = "");

std::string percent_decode(std::string_view text);

}  // namespace headrace::io
