// Arithmetic on nodes, element by element and with broadcasting. It runs on the GPU if an operand
// is there.
#pragma once

#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include "headrace/cpp/node.hpp"

namespace headrace {
inline namespace cpp_1 {

// A node or a number. A number keeps its type, except that a double becomes float32.
class Operand {
 public:
  Operand(const Node& node, Origin origin = {}) : node_(node), origin_(origin) {}

  template <Number T>
  Operand(T number, Origin origin = {})
      : dtype_(std::floating_point<T> ? DType::float32 : dtype_of<T>), origin_(origin) {
    if constexpr (std::floating_point<T>) {
      real_ = static_cast<float>(number);
    } else {
      integer_ = static_cast<int64_t>(number);
    }
  }

  // `function` is its name in saved pipelines.
  static Node apply(const char* function, const char* display_name,
                    std::initializer_list<Operand> operands) {
    std::vector<Node> inputs;
    std::vector<int64_t> integers;
    std::vector<float> reals;
    std::string words;
    for (const Operand& operand : operands) {
      if (!words.empty()) words += ' ';
      if (operand.node_) {
        words += '&' + std::to_string(inputs.size());
        inputs.push_back(*operand.node_);
      } else if (operand.dtype_ == DType::float32) {
        words += '$' + std::to_string(reals.size()) + ":float32";
        reals.push_back(operand.real_);
      } else {
        words += '$' + std::to_string(integers.size()) + ':' + to_string(operand.dtype_);
        integers.push_back(operand.integer_);
      }
    }
    Arguments arguments{{"expression_desc", function + ('(' + words + ')')}};
    if (!integers.empty()) arguments.emplace_back("integer_constants", integers);
    if (!reals.empty()) arguments.emplace_back("real_constants", reals);
    return detail::make_node({"ArithmeticGenericOp",
                              display_name,
                              std::move(inputs),
                              std::move(arguments),
                              {},
                              operands.begin()->origin_});
  }

 private:
  std::optional<Node> node_;
  DType dtype_{};
  int64_t integer_ = 0;
  float real_ = 0;
  Origin origin_;
};

// As in Python, `/` gives reals, and a comparison gives a node of booleans.
#define HEADRACE_OPERATOR(symbol, function)                                \
  inline Node operator symbol(const Operand& left, const Operand& right) { \
    return Operand::apply(function, #symbol, {left, right});               \
  }
HEADRACE_OPERATOR(+, "add")
HEADRACE_OPERATOR(-, "sub")
HEADRACE_OPERATOR(*, "mul")
HEADRACE_OPERATOR(/, "fdiv")
HEADRACE_OPERATOR(%, "mod")
HEADRACE_OPERATOR(&, "bitand")
HEADRACE_OPERATOR(|, "bitor")
HEADRACE_OPERATOR(^, "bitxor")
HEADRACE_OPERATOR(<<, "lshift")
HEADRACE_OPERATOR(>>, "rshift")
HEADRACE_OPERATOR(==, "eq")
HEADRACE_OPERATOR(!=, "neq")
HEADRACE_OPERATOR(<, "lt")
HEADRACE_OPERATOR(<=, "leq")
HEADRACE_OPERATOR(>, "gt")
HEADRACE_OPERATOR(>=, "geq")
#undef HEADRACE_OPERATOR

inline Node operator-(const Operand& operand) { return Operand::apply("minus", "-", {operand}); }
inline Node operator~(const Operand& operand) { return Operand::apply("bitnot", "~", {operand}); }

inline Node& operator+=(Node& left, const Operand& right) { return left = left + right; }
inline Node& operator-=(Node& left, const Operand& right) { return left = left - right; }
inline Node& operator*=(Node& left, const Operand& right) { return left = left * right; }
inline Node& operator/=(Node& left, const Operand& right) { return left = left / right; }

// The functions of Python's headrace.math, and `floor_divide` for its `//`.
namespace math {

#define HEADRACE_UNARY(name) \
  inline Node name(const Operand& x) { return Operand::apply(#name, "math::" #name, {x}); }
HEADRACE_UNARY(abs)
HEADRACE_UNARY(fabs)
HEADRACE_UNARY(floor)
HEADRACE_UNARY(ceil)
HEADRACE_UNARY(sqrt)
HEADRACE_UNARY(rsqrt)
HEADRACE_UNARY(cbrt)
HEADRACE_UNARY(exp)
HEADRACE_UNARY(log)
HEADRACE_UNARY(log2)
HEADRACE_UNARY(log10)
HEADRACE_UNARY(sin)
HEADRACE_UNARY(cos)
HEADRACE_UNARY(tan)
HEADRACE_UNARY(asin)
HEADRACE_UNARY(acos)
HEADRACE_UNARY(atan)
HEADRACE_UNARY(sinh)
HEADRACE_UNARY(cosh)
HEADRACE_UNARY(tanh)
HEADRACE_UNARY(asinh)
HEADRACE_UNARY(acosh)
HEADRACE_UNARY(atanh)
#undef HEADRACE_UNARY

#define HEADRACE_BINARY(name, function)                      \
  inline Node name(const Operand& x, const Operand& y) {     \
    return Operand::apply(function, "math::" #name, {x, y}); \
  }
HEADRACE_BINARY(pow, "pow")
HEADRACE_BINARY(fpow, "fpow")
HEADRACE_BINARY(min, "min")
HEADRACE_BINARY(max, "max")
HEADRACE_BINARY(atan2, "atan2")
HEADRACE_BINARY(floor_divide, "div")
#undef HEADRACE_BINARY

inline Node clamp(const Operand& x, const Operand& lowest, const Operand& highest) {
  return Operand::apply("clamp", "math::clamp", {x, lowest, highest});
}

}  // namespace math
}  // namespace cpp_1
}  // namespace headrace
