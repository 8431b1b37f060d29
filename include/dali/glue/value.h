// An argument and its value, between C++ types and the ABI.
#pragma once

#include <limits>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "dali/pipeline/data/types.h"

namespace dali {
inline namespace HEADRACE_HEADERS {
namespace glue {

template <class T>
constexpr bool kIsVector = false;
template <class T>
inline constexpr bool kIsVector<std::vector<T>> = true;

template <class T>
struct ItemOf {
  using type = T;
};
template <class T>
struct ItemOf<std::vector<T>> : ItemOf<T> {};

template <class Value, class T = typename ItemOf<Value>::type>
constexpr int32_t kind_of() {
  if (std::is_same_v<T, bool>) return HEADRACE_KIND_BOOL;
  if (std::is_same_v<T, TensorLayout>) return HEADRACE_KIND_LAYOUT;
  if (std::is_same_v<T, DALIDataType>) return HEADRACE_KIND_DTYPE;
  if (std::is_same_v<T, DALIImageType>) return HEADRACE_KIND_IMAGE_TYPE;
  if (std::is_same_v<T, DALIInterpType>) return HEADRACE_KIND_INTERPOLATION;
  if (is_fp_or_half<T>::value) return HEADRACE_KIND_FLOAT;
  return std::is_integral_v<T> || std::is_enum_v<T> ? HEADRACE_KIND_INT : HEADRACE_KIND_STRING;
}

constexpr bool is_text(int32_t kind) {
  return kind == HEADRACE_KIND_STRING || kind == HEADRACE_KIND_LAYOUT;
}

// The values are packed into one string: eight bytes for a number, and for a text its length in
// eight bytes and then the text. That is much quicker to compile than a vector for each kind.
struct Argument {
  std::string name, doc, renamed_to, warning;
  int32_t kind = HEADRACE_KIND_INT;
  uint32_t flags = 0;
  int input = -1;
  size_t count = 0;
  std::string packed;

  bool has(uint32_t flag) const { return (flags & flag) != 0; }

  template <class Number>
  void pack(Number number) {
    static_assert(sizeof number == 8);
    packed.append(reinterpret_cast<const char*>(&number), sizeof number);
  }

  template <class Number>
  Number unpack(size_t& offset) const {
    Number number;
    std::memcpy(&number, packed.data() + offset, sizeof number);
    offset += sizeof number;
    return number;
  }

  std::string_view unpack_text(size_t& offset) const {
    const auto size = unpack<uint64_t>(offset);
    offset += size;
    return {packed.data() + offset - size, size};
  }

  template <class T>
  void append(const T& value) {
    flags |= HEADRACE_ARGUMENT_HAS_VALUE;
    if constexpr (kIsVector<T>) {
      for (const typename T::value_type& item : value) append(item);
    } else if constexpr (std::is_same_v<T, TensorLayout>) {
      append(value.str());
    } else if constexpr (is_text(kind_of<T>())) {
      const std::string_view text = value;
      pack<uint64_t>(text.size());
      packed += text;
      count++;
    } else if constexpr (kind_of<T>() == HEADRACE_KIND_FLOAT) {
      pack<double>(value);
      count++;
    } else {
      pack(static_cast<int64_t>(value));
      count++;
    }
  }

  // Reads the value at `offset`, and moves on. False if T cannot hold it.
  template <class T>
  bool next(size_t& offset, T& value) const {
    if (is_text(kind) != is_text(kind_of<T>())) return false;
    if constexpr (is_text(kind_of<T>())) {
      const std::string_view text = unpack_text(offset);
      value = T(text.data(), text.size());
      return true;
    } else if constexpr (kind_of<T>() == HEADRACE_KIND_FLOAT) {
      value = kind == HEADRACE_KIND_FLOAT ? static_cast<T>(unpack<double>(offset))
                                          : static_cast<T>(unpack<int64_t>(offset));
      return true;
    } else {
      const auto number = unpack<int64_t>(offset);
      if (kind == HEADRACE_KIND_FLOAT) return false;
      value = static_cast<T>(number);
      return std::is_same_v<T, bool> || static_cast<int64_t>(value) == number;
    }
  }

  // False, and no change, if there is no value or T cannot hold it.
  template <class T>
  bool get(T& value) const {
    if (!has(HEADRACE_ARGUMENT_HAS_VALUE)) return false;
    size_t offset = 0;
    T result{};
    if constexpr (kIsVector<T>) {
      for (size_t i = 0; i < count; i++) {
        typename T::value_type item{};
        if (!next(offset, item)) return false;
        result.push_back(std::move(item));
      }
    } else if (count != 1 || !next(offset, result)) {
      return false;
    }
    value = std::move(result);
    return true;
  }

  [[noreturn]] void fail_to_read(DALIDataType as) const {
    if (!has(HEADRACE_ARGUMENT_HAS_VALUE)) {
      fail("argument `%s` is not given, and has no default", name.c_str());
    }
    fail("argument `%s` has a value that cannot be read as %s", name.c_str(), type_name(as));
  }
};

inline const Argument* find_argument(const std::vector<Argument>& arguments,
                                     std::string_view name) {
  for (const Argument& argument : arguments) {
    if (argument.name == name) return &argument;
  }
  return nullptr;
}

inline const Argument& get_argument(const std::vector<Argument>& arguments, std::string_view name) {
  if (const Argument* found = find_argument(arguments, name)) return *found;
  fail("the schema has no argument `%.*s`", static_cast<int>(name.size()), name.data());
}

}  // namespace glue
}  // namespace HEADRACE_HEADERS
}  // namespace dali
