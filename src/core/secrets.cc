#include "core/secrets.h"

#include <algorithm>
#include <array>

namespace headrace {
namespace {

std::string_view until_any(std::string_view text, std::string_view ends) {
  return text.substr(0, text.find_first_of(ends));
}

std::string lowered(std::string_view text) {
  std::string result(text);
  for (char& letter : result) letter += letter >= 'A' && letter <= 'Z' ? 'a' - 'A' : 0;
  return result;
}

}  // namespace

std::string without_secrets(std::string_view text) {
  std::string result;
  for (size_t mark; (mark = text.find("://")) != std::string_view::npos;) {
    const std::string scheme = lowered(text.substr(mark - std::min<size_t>(mark, 5), 8));
    const bool is_http = scheme.find("http://") != std::string::npos || scheme == "https://";
    result += text.substr(0, mark + 3);
    text.remove_prefix(mark + 3);

    // Elsewhere a bare name before the "@" is a container or a user.
    const std::string_view authority = until_any(text, "/?\" \t\n");
    const size_t at = authority.rfind('@');
    if (at != std::string_view::npos && (is_http || authority.find(':') < at)) {
      text.remove_prefix(at + 1);
    }

    // The path may have blanks, so only a quote, a new line or the next URL ends it.
    const std::string_view path = until_any(text.substr(0, text.find("://")), "?\"\n");
    if (!is_http || !text.substr(path.size()).starts_with('?')) continue;
    std::string_view query = until_any(text.substr(path.size()), "\" \t\n");
    if (query.size() == 1) continue;
    if (query.ends_with(':') || query.ends_with(',')) query.remove_suffix(1);
    result += path;
    text.remove_prefix(path.size() + query.size());
  }
  return result.append(text);
}

bool holds_secret(std::string_view url) {
  const std::string_view bare = until_any(url, "?");
  if (without_secrets(bare) != bare) return true;
  if (without_secrets(url) == url) return false;
  constexpr std::array kWords{"sig", "token", "key", "credential", "secret", "auth", "pass"};
  const std::string query = lowered(url.substr(bare.size()));
  return std::ranges::any_of(kWords,
                             [&](const char* word) { return query.find(word) != query.npos; });
}

}  // namespace headrace
