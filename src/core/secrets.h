// Keeps the passwords and signatures in URLs out of what is shown or saved.
#pragma once

#include <string>
#include <string_view>

namespace headrace {

// `text` with each URL in it stripped of its password, and each HTTP URL of its user and query too.
std::string without_secrets(std::string_view text);

// Whether the URL has a password, or a parameter that is named like a signature or a token.
bool holds_secret(std::string_view url);

}  // namespace headrace
