#include "io/fs/url.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>

#include "core/ascii.h"

namespace headrace::io {
namespace {

bool is_alphanumeric_or(char letter, std::string_view others) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
         (letter >= '0' && letter <= '9') || others.find(letter) != std::string_view::npos;
}

}  // namespace

std::string_view scheme_of(std::string_view path) {
  const size_t end = path.find("://");
  if (end == std::string_view::npos) return {};
  // The colons are for fsspec's chains, such as "simplecache::sftp".
  const auto is_allowed = [](char letter) { return is_alphanumeric_or(letter, "+-_:"); };
  return std::ranges::all_of(path.substr(0, end), is_allowed) ? path.substr(0, end) : "";
}

bool is_http(std::string_view path) {
  return path.starts_with("http://") || path.starts_with("https://");
}

std::string_view before_query(std::string_view path) {
  return is_http(path) ? path.substr(0, path.find('?')) : path;
}

std::string percent_encode(std::string_view text, std::string_view kept) {
  std::string result;
  for (const char letter : text) {
    if (is_alphanumeric_or(letter, "-._~") || kept.find(letter) != std::string_view::npos) {
      result += letter;
    } else {
      result += fmt::format("%{:02X}", static_cast<unsigned char>(letter));
    }
  }
  return result;
}

std::string percent_decode(std::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); i++) {
    const std::string_view digits = text.substr(i + 1, 2);
    const std::optional<uint8_t> escaped =
        text[i] == '%' && digits.size() == 2 ? parse_number<uint8_t>(digits, 16) : std::nullopt;
    plain += escaped ? static_cast<char>(*escaped) : text[i];
    if (escaped) i += 2;
  }
  return plain;
}

}  // namespace headrace::io
