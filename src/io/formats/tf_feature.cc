#include "io/formats/tf_feature.h"

#include <array>

#include "core/ascii.h"
#include "core/error.h"

namespace headrace::io {
namespace {

std::string_view take_until(std::string_view& text, char separator) {
  const size_t end = text.find(separator);
  require(end != text.npos, "\"{:.80}\" does not describe a feature", text);
  const std::string_view taken = text.substr(0, end);
  text.remove_prefix(end + 1);
  return taken;
}

template <class T>
T feature_number(std::string_view text) {
  if (const std::optional<T> number = parse_number<T>(text)) return *number;
  fail("a feature cannot hold \"{:.80}\"", text);
}

}  // namespace

std::string_view Feature::type_name() const {
  return std::array{"int64", "string", "float32"}[default_value.index()];
}

std::string Feature::to_text() const {
  std::string text = fmt::format("{};{};", type_name(), is_fixed ? "fixed" : "variable");
  for (const int64_t extent : shape) text += fmt::format("{},", extent);
  return text +
         std::visit([](const auto& value) { return fmt::format(";{}", value); }, default_value);
}

Feature Feature::from_text(std::string_view text) {
  Feature feature;
  const std::string_view type = take_until(text, ';');
  feature.is_fixed = take_until(text, ';') == "fixed";
  for (std::string_view extents = take_until(text, ';'); !extents.empty();) {
    feature.shape.push_back(feature_number<int64_t>(take_until(extents, ',')));
  }
  if (type == "int64") {
    feature.default_value = feature_number<int64_t>(text);
  } else if (type == "float32") {
    feature.default_value = static_cast<float>(feature_number<double>(text));
  } else {
    require(type == "string", "a feature cannot have the type \"{:.80}\"", type);
    feature.default_value = std::string(text);
  }
  return feature;
}

}  // namespace headrace::io
