// The values and types of operators' keyword arguments.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include "core/dtype.h"
#include "core/error.h"
#include "core/image_types.h"
#include "core/layout.h"

namespace headrace {

// As saved pipelines store them: enums are integers, layouts are strings, floats have 32 bits.
using ArgValue = std::variant<bool, int64_t, float, std::string, std::vector<bool>,
                              std::vector<int64_t>, std::vector<float>, std::vector<std::string>>;

enum class ArgKind { kBool, kInt, kFloat, kString, kLayout, kDType, kImageType, kInterpolation };

struct ArgType {
  ArgKind kind = ArgKind::kInt;
  bool is_list = false;
};

// "float", "list of int".
std::string to_string(ArgType type);

// `value` as an argument of `type` stores it. Numbers convert where nothing is lost, and a scalar
// becomes a list of one. Throws otherwise.
ArgValue convert_argument(const ArgValue& value, ArgType type);

// Narrows with an error instead of wrapping.
int narrow_to_int(int64_t value);

// Links a C++ type to an argument type: `kType`, and `to_value` and `from_value` for a value that
// `convert_argument` has passed.
template <class T>
struct ArgTraits;

template <class T, ArgKind kKind, class StoredAs>
struct ScalarArgTraits {
  using Stored = StoredAs;
  static constexpr ArgType kType{kKind, false};

  static Stored store(const T& value) {
    if constexpr (std::is_same_v<T, Layout>) {
      return std::string(value.str());
    } else {
      return static_cast<Stored>(value);
    }
  }
  static T load(const Stored& stored) {
    if constexpr (std::is_same_v<T, int>) {
      return narrow_to_int(stored);
    } else {
      return static_cast<T>(stored);
    }
  }
  static ArgValue to_value(const T& value) { return store(value); }
  static T from_value(const ArgValue& value) { return load(std::get<Stored>(value)); }
};

// clang-format off
template <> struct ArgTraits<bool> : ScalarArgTraits<bool, ArgKind::kBool, bool> {};
template <> struct ArgTraits<int> : ScalarArgTraits<int, ArgKind::kInt, int64_t> {};
template <> struct ArgTraits<int64_t> : ScalarArgTraits<int64_t, ArgKind::kInt, int64_t> {};
template <> struct ArgTraits<float> : ScalarArgTraits<float, ArgKind::kFloat, float> {};
template <> struct ArgTraits<std::string> : ScalarArgTraits<std::string, ArgKind::kString, std::string> {};
template <> struct ArgTraits<Layout> : ScalarArgTraits<Layout, ArgKind::kLayout, std::string> {};
template <> struct ArgTraits<DType> : ScalarArgTraits<DType, ArgKind::kDType, int64_t> {};
template <> struct ArgTraits<ImageType> : ScalarArgTraits<ImageType, ArgKind::kImageType, int64_t> {};
template <> struct ArgTraits<Interpolation> : ScalarArgTraits<Interpolation, ArgKind::kInterpolation, int64_t> {};
// clang-format on

template <class T>
struct ArgTraits<std::vector<T>> {
  using Element = ArgTraits<T>;
  using Stored = std::vector<typename Element::Stored>;
  static constexpr ArgType kType{Element::kType.kind, true};

  static ArgValue to_value(const std::vector<T>& values) {
    Stored stored;
    stored.reserve(values.size());
    for (const T& value : values) stored.push_back(Element::store(value));
    return stored;
  }
  static std::vector<T> from_value(const ArgValue& value) {
    std::vector<T> values;
    values.reserve(std::get<Stored>(value).size());
    for (const auto& stored : std::get<Stored>(value)) values.push_back(Element::load(stored));
    return values;
  }
};

}  // namespace headrace

HEADRACE_FORMAT_AS_TEXT(headrace::ArgType);
