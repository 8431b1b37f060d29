#include "python/arguments.h"

#include <nanobind/stl/string.h>

#include <type_traits>

namespace headrace::python {
namespace {

template <class T>
T element_from(nb::handle item) {
  if constexpr (std::is_same_v<T, std::string>) {
    return to_bytes(item);
  } else if constexpr (std::is_same_v<T, float>) {
    return static_cast<float>(nb::cast<double>(item));
  } else {
    return nb::cast<T>(item);
  }
}

template <class T>
ArgValue list_from(const nb::list& items) {
  std::vector<T> values;
  values.reserve(items.size());
  for (const nb::handle item : items) values.push_back(element_from<T>(item));
  return values;
}

template <class T>
nb::object to_python(const T& value) {
  return nb::cast(value);
}

template <class T>
nb::list to_python(const std::vector<T>& values) {
  nb::list items;
  for (const T& value : values) items.append(value);
  return items;
}

}  // namespace

ArgValue value_from(const nb::list& items) {
  if (nb::len(items) == 0) return std::vector<int64_t>{};
  const nb::object first = items[0];
  if (PyBool_Check(first.ptr())) return list_from<bool>(items);
  if (PyLong_Check(first.ptr())) return list_from<int64_t>(items);
  if (PyFloat_Check(first.ptr())) return list_from<float>(items);
  return list_from<std::string>(items);
}

nb::object value_to_python(const ArgValue& value) {
  return std::visit([](const auto& held) -> nb::object { return to_python(held); }, value);
}

}  // namespace headrace::python
