// Vectorised loops over packed elements of one type, on the CPU.
#pragma once

#include <cstdint>

#include "kernels/arithmetic/function.h"

namespace headrace::kernels::arithmetic {

// Takes operands of the working type, and writes that type or, for a comparison, bool.
using FunctionLoop = void (*)(const void* const* operands, void* out, int64_t count);
FunctionLoop function_loop(const Signature& signature);

// Converts to the working type.
using WidenLoop = void (*)(const void* in, void* out, int64_t count);
WidenLoop widen_loop(DType from, const Signature& signature);

}  // namespace headrace::kernels::arithmetic
