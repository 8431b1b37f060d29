#include "io/formats/json_numbers.h"

#include <algorithm>

#include "core/ascii.h"
#include "io/formats/json.h"

namespace headrace::io {

std::map<std::string, uint64_t> parse_json_numbers(std::string_view text) {
  const simdjson::padded_string padded(trim_start(text));
  json::Parser parser;
  std::map<std::string, uint64_t> numbers;
  json::for_each_member(parser, padded, [&](std::string_view key, json::Value& value) {
    numbers[std::string(key)] = value.get_uint64().value();
  });
  return numbers;
}

}  // namespace headrace::io
