// Arithmetic on bytes on the GPU, where the general kernel would move too few for each thread.
#pragma once

#include "kernels/arithmetic/arithmetic.h"

namespace headrace::kernels::arithmetic {

// Queues the batch if it is a simple function of two uint8 or bool operands that are whole or
// scalars, as in `coin * a + b`. Otherwise returns false.
bool try_compute_bytes(GpuQueue& gpu, std::span<const ArithmeticJob> jobs);

}  // namespace headrace::kernels::arithmetic
