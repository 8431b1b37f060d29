#include "ops/math/expression.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <string>

#include "core/convert.h"

namespace headrace {
namespace {

using kernels::arithmetic::Function;

class Parser {
 public:
  Parser(std::string_view text, size_t num_inputs, std::span<const int64_t> integers,
         std::span<const float> reals)
      : text_(text), rest_(text), num_inputs_(num_inputs), integers_(integers), reals_(reals) {}

  Expression call() {
    Expression result{function()};
    if (!take('(')) refuse("expected \"(\"");
    while (!take(')')) result.operands.push_back(operand());
    if (rest_.find_first_not_of(' ') != std::string_view::npos) refuse("text follows the call");
    const int arity = info(result.function).arity;
    if (std::ssize(result.operands) != arity) {
      refuse(fmt::format("expected {} operand(s), got {}", arity, result.operands.size()));
    }
    return result;
  }

 private:
  [[noreturn]] void refuse(std::string_view reason) const {
    fail(ErrorKind::kValue, "cannot read the expression \"{}\": {}", text_.substr(0, 100), reason);
  }

  bool take(char letter) {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    if (!rest_.starts_with(letter)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string_view word() {
    const std::string_view result = rest_.substr(0, rest_.find_first_of(" ()"));
    rest_.remove_prefix(result.size());
    return result;
  }

  size_t index_below(size_t count, std::string_view what) {
    size_t index = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), index);
    if (error != std::errc()) refuse("expected an index");
    rest_.remove_prefix(end - rest_.data());
    if (index >= count) refuse(fmt::format("there is no {} {}", what, index));
    return index;
  }

  Function function() {
    const std::string_view name = word();
    for (int i = 0; i < static_cast<int>(Function::kLogicalNot); i++) {
      if (kernels::arithmetic::kFunctions[i].name == name) return static_cast<Function>(i);
    }
    refuse("the function is unknown");
  }

  DType type() {
    if (!take(':')) refuse("a constant needs a type");
    const std::string_view name = word();
    for (int i = 0; is_element_type(static_cast<DType>(i)); i++) {
      if (to_string(static_cast<DType>(i)) == name) return static_cast<DType>(i);
    }
    refuse("a constant's type is unknown");
  }

  Expression::Operand operand() {
    if (take('&')) return {static_cast<int>(index_below(num_inputs_, "input"))};
    if (!take('$')) refuse("expected an input, a constant or \")\"; calls do not nest");
    const size_t index = index_below(std::max(integers_.size(), reals_.size()), "constant");
    Expression::Operand result{.dtype = type()};
    if (index >= (is_floating(result.dtype) ? reals_.size() : integers_.size())) {
      refuse(fmt::format("there is no constant {} of type {}", index, result.dtype));
    }
    visit_dtype(result.dtype, [&]<class T>(T value) {
      if constexpr (std::is_integral_v<T>) {
        value = static_cast<T>(integers_[index]);  // wraps, like the arithmetic itself
      } else {
        value = convert<T>(reals_[index]);
      }
      std::memcpy(result.value.data(), &value, sizeof value);
    });
    return result;
  }

  std::string_view text_, rest_;
  size_t num_inputs_;
  std::span<const int64_t> integers_;
  std::span<const float> reals_;
};

}  // namespace

Expression Expression::parse(std::string_view text, size_t num_inputs,
                             std::span<const int64_t> integers, std::span<const float> reals) {
  return Parser(text, num_inputs, integers, reals).call();
}

}  // namespace headrace
