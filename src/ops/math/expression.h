// The text that names an arithmetic operator's function and operands: "clamp(&0 $0:int32 &1)".
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "kernels/arithmetic/function.h"

namespace headrace {

struct Expression {
  struct Operand {
    int input = -1;  // or else a constant
    DType dtype = DType::kNone;
    alignas(8) std::array<std::byte, 8> value{};
  };

  // `&i` is input i. `$i:type` is entry i of `reals` for a float type, and else of `integers`.
  static Expression parse(std::string_view text, size_t num_inputs,
                          std::span<const int64_t> integers, std::span<const float> reals);

  kernels::arithmetic::Function function{};
  std::vector<Operand> operands;
};

}  // namespace headrace
