#include "io/formats/json_field.h"

#include <limits>
#include <optional>
#include <string>

#include "core/ascii.h"
#include "io/formats/json.h"
#include "io/formats/text.h"

namespace headrace::io {
namespace {

Scalar scalar_of(json::Value& value) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const std::string_view token = trim_end(value.raw_json_token());
  if (token == "null") return {};
  if (token == "NaN") return std::numeric_limits<double>::quiet_NaN();
  if (token == "Infinity" || token == "-Infinity") return token[0] == '-' ? -kInfinity : kInfinity;
  switch (json::type_of(value)) {
    case json::Type::string: return std::string(json::string(value));
    case json::Type::boolean: return int64_t{value.get_bool().value()};
    case json::Type::object: fail("it is an object; name one of its fields, after a dot");
    default: break;
  }
  if (int64_t whole = 0; value.get_int64().get(whole) == simdjson::SUCCESS) return whole;
  return json::number(value);
}

bool is_list(json::Value& value) { return value.raw_json_token().starts_with('['); }

// The first list at each depth gives that axis its extent.
void collect_values(json::Value& value, int depth, JsonField& field) {
  constexpr const char* kIsUneven = "its lists differ in length, so they make no array";
  if (!is_list(value)) {
    require(depth == field.shape.rank(), kIsUneven);
    return field.values.push_back(scalar_of(value));
  }
  const bool is_first = depth == field.shape.rank();
  require(!is_first || field.values.empty(), kIsUneven);
  if (is_first) field.shape.push_back(0);
  int64_t count = 0;
  json::for_each_element(value, [&](json::Value element) {
    collect_values(element, depth + 1, field);
    count++;
  });
  if (is_first) field.shape[depth] = count;
  require(field.shape[depth] == count, kIsUneven);
}

// What is left of `path` after `key`, which may have dots of its own.
std::optional<std::string_view> after_key(std::string_view path, std::string_view key) {
  if (path == key) return "";
  if (!path.starts_with(key) || path[key.size()] != '.') return std::nullopt;
  return path.substr(key.size() + 1);
}

void follow_path(json::Value& value, std::string_view path, JsonField& field) {
  if (path.empty()) {
    field = {{}, {}};
    collect_values(value, 0, field);
    return require(std::ssize(field.values) == field.shape.volume(), "its lists differ in depth");
  }
  if (is_list(value)) {
    const std::string_view first = path.substr(0, path.find('.'));
    uint64_t place = 0;
    json::for_each_element(value, [&](json::Value element) {
      if (parse_number<uint64_t>(first) == place++)
        follow_path(element, *after_key(path, first), field);
    });
  } else if (value.raw_json_token().starts_with('{')) {
    for (auto member : value.get_object()) {
      const auto rest = after_key(path, member.unescaped_key().value());
      json::Value inner = member.value().value();
      if (rest) follow_path(inner, *rest, field);
    }
  }
}

}  // namespace

JsonField find_json_field(std::string_view document, std::string_view path) {
  document = trim_start(checked_utf8(document));
  require(!document.empty(), "the JSON is empty");
  // In a list, a document that is only a scalar is a value like any other.
  std::string text = fmt::format("[{}]", document);
  const size_t size = text.size();
  text.resize(size + simdjson::SIMDJSON_PADDING);
  JsonField field;
  try {
    json::Parser parser;
    simdjson::ondemand::document parsed = parser.iterate(text.data(), size, text.size());
    int count = 0;
    for (auto element : parsed.get_array()) {
      json::Value whole = element.value();
      follow_path(whole, path, field);
      count++;
    }
    require(count == 1 && parsed.current_location().error() != simdjson::SUCCESS,
            "invalid JSON: more text follows the document");
  } catch (const simdjson::simdjson_error& error) {
    fail("invalid JSON ({})", error.what());
  } catch (const Error& error) {
    fail(error.kind(), "the field \"{}\": {}", path, error.what());
  }
  return field;
}

}  // namespace headrace::io
