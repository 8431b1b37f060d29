// Which of the compiled instruction sets runs: the best that this CPU has and that HEADRACE_SIMD,
// read when the library loads, allows.
#pragma once

namespace headrace::kernels {

// Its name, such as "AVX2" or "NEON".
const char* simd_target();

}  // namespace headrace::kernels
