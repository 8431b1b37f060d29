// The members of the structs that the `fn` functions take.
#pragma once

#include <concepts>
#include <initializer_list>
#include <string>

#include "headrace/cpp/node.hpp"

namespace headrace {
inline namespace cpp_1 {
namespace detail {

// An integer may stand for a real, but nothing else for anything else.
template <class Given, class Wanted>
concept Fits = (std::same_as<Wanted, float> && Number<Given> && !std::same_as<Given, bool>) ||
               (std::same_as<Wanted, int64_t> && std::integral<Given>) ||
               (std::same_as<Wanted, std::string> && Text<Given>) || std::same_as<Given, Wanted>;

// So that a list in braces may mix types, as {0, 0.5} does, and hold variables without narrowing.
template <class T>
struct Item {
  template <Fits<T> Given>
  Item(const Given& given) : value(given) {}
  T value;
};

}  // namespace detail

// What an option may be besides one constant, and whether it may be left out.
enum OptionKind : unsigned { kList = 1, kPerSample = 2, kRequired = 4 };

template <class T, unsigned kKind = 0>
class Option : public Value {
  static constexpr bool is(OptionKind kind) { return (kKind & kind) != 0; }

 public:
  Option() requires(!is(kRequired)) = default;

  template <detail::Fits<T> Given>
  Option(const Given& scalar) : Value(static_cast<T>(scalar)) {}

  Option(const Node& node) requires(is(kPerSample)) : Value(node) {}

  Option(std::initializer_list<detail::Item<T>> items) requires(is(kList)) {
    std::vector<T> list;
    for (const detail::Item<T>& item : items) list.push_back(item.value);
    assign(list);
  }

  template <ListOfScalars List>
  Option(const List& list) requires(
      is(kList) && detail::Fits<std::remove_cvref_t<decltype(*std::begin(list))>, T>)
      : Value(list) {}
};

namespace detail {

struct Named {
  const char* name;
  const Value& value;
};

[[gnu::noinline]] inline Node call_builtin(const char* schema, const char* display_name,
                                           std::vector<Node> inputs,
                                           std::initializer_list<Named> options,
                                           const std::optional<Device>& device,
                                           const std::string& name, const Origin& origin) {
  Arguments arguments;
  for (const Named& option : options) {
    if (option.value.is_given()) arguments.emplace_back(option.name, option.value);
  }
  return make_node(
      {schema, display_name, std::move(inputs), std::move(arguments), {device, name}, origin});
}

}  // namespace detail
}  // namespace cpp_1
}  // namespace headrace
