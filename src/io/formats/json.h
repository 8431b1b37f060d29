// Reads JSON objects with simdjson, and turns its errors into ours.
#pragma once

#include <simdjson.h>

#include <cmath>
#include <cstdint>
#include <string_view>

#include "core/error.h"

namespace headrace::io::json {

using Parser = simdjson::ondemand::parser;
using Value = simdjson::ondemand::value;
using Type = simdjson::ondemand::json_type;

inline Type type_of(Value& value) { return value.type().value(); }

// Calls `visit(key, value)` for each member that is not null. Values that it leaves unread are
// skipped without being parsed.
template <class Visit>
void for_each_member(simdjson::ondemand::object object, Visit visit) {
  for (auto member : object) {
    const std::string_view key = member.unescaped_key().value();
    try {
      Value value = member.value().value();
      if (!value.raw_json_token().starts_with("null")) visit(key, value);
    } catch (const simdjson::simdjson_error& error) {
      fail("\"{}\": invalid JSON, or a value of the wrong type ({})", key, error.what());
    } catch (const Error& error) {
      fail(error.kind(), "\"{}\": {}", key, error.what());
    }
  }
}

// The same for the text of one object, which SIMDJSON_PADDING readable bytes must follow.
template <class Visit>
void for_each_member(Parser& parser, std::string_view text, Visit visit) {
  require(text.starts_with('{'), "expected a JSON object");
  try {
    simdjson::ondemand::document document =
        parser.iterate(text.data(), text.size(), text.size() + simdjson::SIMDJSON_PADDING);
    for_each_member(document.get_object().value(), visit);
    require(document.current_location().error() != simdjson::SUCCESS,
            "invalid JSON: more text follows the object");
  } catch (const simdjson::simdjson_error& error) {
    fail("invalid JSON ({})", error.what());
  }
}

inline double number(Value& value) {
  double real = 0;
  require(value.get_double().get(real) == simdjson::SUCCESS, "expected a finite number");
  return real;
}

// Takes 480.0 too, as tables that passed through a data frame have it.
inline int64_t integer(Value& value) {
  require(type_of(value) == Type::number, "expected an integer");
  int64_t exact = 0;
  if (value.get_int64().get(exact) == simdjson::SUCCESS) return exact;
  const double real = value.get_double().value();
  require(real == std::trunc(real) && std::abs(real) <= 0x1p53, "expected an integer, got {}",
          real);
  return static_cast<int64_t>(real);
}

// Valid until the parser is used again.
inline std::string_view string(Value& value) {
  require(type_of(value) == Type::string, "expected a string");
  return value.get_string().value();
}

template <class Visit>
void for_each_element(Value& value, Visit visit) {
  require(type_of(value) == Type::array, "expected a list");
  for (auto element : value.get_array()) visit(element.value());
}

}  // namespace headrace::io::json
