// A JSON object whose members are natural numbers.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace headrace::io {

std::map<std::string, uint64_t> parse_json_numbers(std::string_view text);

}  // namespace headrace::io
