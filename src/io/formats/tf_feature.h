// What readers.tfrecord is to take from each record. The operator's argument holds these as text,
// which python/headrace/tfrecord.py writes too; saved pipelines have a form of their own.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace headrace::io {

struct Feature {
  // Its alternative is the feature's type, numbered as in saved pipelines.
  std::variant<int64_t, std::string, float> default_value;

  // Otherwise `shape` lacks the first extent, which follows from the data.
  bool is_fixed = true;
  std::vector<int64_t> shape;

  // "int64", "string" or "float32".
  std::string_view type_name() const;

  // "<type>;<fixed or variable>;<each extent and a comma>;<default>", as in "int64;fixed;2,3,;-1".
  std::string to_text() const;
  static Feature from_text(std::string_view text);
};

}  // namespace headrace::io
