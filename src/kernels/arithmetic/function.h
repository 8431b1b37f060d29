// The element-wise functions, and the types that they take and give.
#pragma once

#include <cstdint>
#include <iterator>
#include <span>
#include <string_view>

#include "core/dtype.h"

namespace headrace::kernels::arithmetic {

constexpr int kMaxOperands = 3;

// clang-format off
enum class Function : uint8_t {
  kPlus, kMinus, kAbs, kAdd, kSub, kMul, kMin, kMax, kClamp, kDiv, kMod, kRem, kPow,
  kEq, kNeq, kLt, kLeq, kGt, kGeq,
  kBitNot, kBitAnd, kBitOr, kBitXor, kShiftLeft, kShiftRight,
  kFdiv, kFabs, kFloor, kCeil, kSqrt, kRsqrt, kCbrt, kFpow, kExp, kLog, kLog2, kLog10,
  kSin, kCos, kTan, kAsin, kAcos, kAtan, kAtan2, kSinh, kCosh, kTanh, kAsinh, kAcosh, kAtanh,
  kLogicalNot,  // what kBitNot means for bool
};
// clang-format on

enum class Family : uint8_t {
  kNumeric,     // gives the operands' common type
  kComparison,  // gives bool
  kBitwise,     // takes no floats
  kReal,        // gives floats, even for integers
};

struct FunctionInfo {
  std::string_view name;  // in saved pipelines
  int arity;
  Family family;
  bool is_costly = false;  // more than a few instructions
};

// In the order of Function.
constexpr FunctionInfo kFunctions[] = {
    {"plus", 1, Family::kNumeric},      {"minus", 1, Family::kNumeric},
    {"abs", 1, Family::kNumeric},       {"add", 2, Family::kNumeric},
    {"sub", 2, Family::kNumeric},       {"mul", 2, Family::kNumeric},
    {"min", 2, Family::kNumeric},       {"max", 2, Family::kNumeric},
    {"clamp", 3, Family::kNumeric},     {"div", 2, Family::kNumeric, true},
    {"mod", 2, Family::kNumeric, true}, {"rem", 2, Family::kNumeric, true},
    {"pow", 2, Family::kNumeric, true}, {"eq", 2, Family::kComparison},
    {"neq", 2, Family::kComparison},    {"lt", 2, Family::kComparison},
    {"leq", 2, Family::kComparison},    {"gt", 2, Family::kComparison},
    {"geq", 2, Family::kComparison},    {"bitnot", 1, Family::kBitwise},
    {"bitand", 2, Family::kBitwise},    {"bitor", 2, Family::kBitwise},
    {"bitxor", 2, Family::kBitwise},    {"lshift", 2, Family::kBitwise},
    {"rshift", 2, Family::kBitwise},    {"fdiv", 2, Family::kReal},
    {"fabs", 1, Family::kReal},         {"floor", 1, Family::kReal},
    {"ceil", 1, Family::kReal},         {"sqrt", 1, Family::kReal},
    {"rsqrt", 1, Family::kReal, true},  {"cbrt", 1, Family::kReal, true},
    {"fpow", 2, Family::kReal, true},   {"exp", 1, Family::kReal, true},
    {"log", 1, Family::kReal, true},    {"log2", 1, Family::kReal, true},
    {"log10", 1, Family::kReal, true},  {"sin", 1, Family::kReal, true},
    {"cos", 1, Family::kReal, true},    {"tan", 1, Family::kReal, true},
    {"asin", 1, Family::kReal, true},   {"acos", 1, Family::kReal, true},
    {"atan", 1, Family::kReal, true},   {"atan2", 2, Family::kReal, true},
    {"sinh", 1, Family::kReal, true},   {"cosh", 1, Family::kReal, true},
    {"tanh", 1, Family::kReal, true},   {"asinh", 1, Family::kReal, true},
    {"acosh", 1, Family::kReal, true},  {"atanh", 1, Family::kReal, true},
    {"not", 1, Family::kBitwise},
};
constexpr int kNumFunctions = std::size(kFunctions);
static_assert(kNumFunctions == static_cast<int>(Function::kLogicalNot) + 1);

constexpr FunctionInfo info(Function function) { return kFunctions[static_cast<int>(function)]; }

// A function together with the types of one use.
struct Signature {
  // Applies the rules of promotion. Throws if the function does not take these types.
  static Signature of(Function function, std::span<const DType> operands);

  Function function = Function::kPlus;
  DType work = DType::kNone;  // operands are converted to this first; never bool or float16
  DType result = DType::kNone;
  bool is_wide = false;  // compares uint64 with a signed type, so works in 128 bits instead
};

}  // namespace headrace::kernels::arithmetic
