#include "kernels/arithmetic/function.h"

#include <algorithm>
#include <numeric>

namespace headrace::kernels::arithmetic {
namespace {

bool is_signed(DType dtype) { return dtype >= DType::kInt8 && dtype <= DType::kInt64; }

// Any float beats any integer. Mixed signs give the signed type that holds both, or else int64.
DType promote(DType a, DType b) {
  if (a == DType::kBool || b == DType::kBool) return a == DType::kBool ? b : a;
  if (is_floating(a) || is_floating(b) || is_signed(a) == is_signed(b)) return std::max(a, b);
  const DType without_sign = std::min(a, b);
  const DType holds_it = without_sign == DType::kUint8    ? DType::kInt16
                         : without_sign == DType::kUint16 ? DType::kInt32
                                                          : DType::kInt64;
  return std::max({a, b, holds_it});
}

bool takes_only_bools(Function function) {
  if (function == Function::kShiftLeft || function == Function::kShiftRight) return false;
  return function == Function::kMul || function == Function::kPlus ||
         info(function).family == Family::kComparison || info(function).family == Family::kBitwise;
}

}  // namespace

Signature Signature::of(Function function, std::span<const DType> operands) {
  const auto [name, arity, family, is_costly] = info(function);
  DType common = std::accumulate(operands.begin(), operands.end(), DType::kBool, promote);
  if (common == DType::kBool && !takes_only_bools(function)) {
    fail(ErrorKind::kType, "`{}` needs a number, but got only bool; cast it, or use &, |, ^ or ~",
         name);
  }
  if (family == Family::kBitwise && is_floating(common)) {
    fail(ErrorKind::kType, "`{}` takes integers and bool, but got {}", name, common);
  }
  if (family == Family::kReal && !is_floating(common)) common = DType::kFloat32;

  Signature signature{function, common, family == Family::kComparison ? DType::kBool : common};
  if (common == DType::kFloat16) signature.work = DType::kFloat32;
  if (common == DType::kBool) {
    signature.work = DType::kUint8;
    if (function == Function::kBitNot) signature.function = Function::kLogicalNot;
  }
  signature.is_wide = family == Family::kComparison && common == DType::kInt64 &&
                      std::find(operands.begin(), operands.end(), DType::kUint64) != operands.end();
  return signature;
}

}  // namespace headrace::kernels::arithmetic
