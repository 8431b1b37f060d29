// Strings as values. One is 1-D uint8. A list is 2-D uint8, with a row for each string, padded with
// zeros.
#pragma once

#include <algorithm>
#include <span>
#include <string_view>

#include "core/limits.h"
#include "op/sample.h"

namespace headrace {

// `text` is known to be UTF-8.
inline void give_text(Sample& sample, int output, std::string_view text) {
  const View& bytes = sample.allocate_output(output, {std::ssize(text)}, DType::kUint8);
  text.copy(bytes.as<char>(), text.size());
  sample.output(output).is_text = true;
}

inline void give_strings(Sample& sample, int output, std::span<const std::string_view> strings) {
  size_t width = 0;
  for (const std::string_view string : strings) width = std::max(width, string.size());
  const auto is_padded = [&](std::string_view string) { return string.size() < width; };
  const auto ends_in_zero = [](std::string_view string) { return string.ends_with('\0'); };
  require(std::ranges::none_of(strings, is_padded) || std::ranges::none_of(strings, ends_in_zero),
          "its strings differ in length and one ends in a zero byte, so padding would hide where "
          "they end");
  const Shape shape{std::ssize(strings), static_cast<int64_t>(width)};
  check_limit(Limit::kRecordBytes, checked_bytes(shape, DType::kUint8), "the list of strings");
  char* row = sample.allocate_output(output, shape, DType::kUint8).as<char>();
  for (const std::string_view string : strings) {
    row = std::fill_n(std::ranges::copy(string, row).out, width - string.size(), '\0');
  }
}

// Without its padding. The list is on the host.
inline std::string_view string_in(const View& list, int64_t row) {
  const std::string_view padded(list.as<const char>() + row * list.shape[1], list.shape[1]);
  return padded.substr(0, padded.find_last_not_of('\0') + 1);
}

}  // namespace headrace
