// Which of the compiled instruction sets runs: the best that this CPU has and that HEADRACE_SIMD,
// read when the library loads, allows.
#pragma once

namespace headrace::kernels {

// Highway's name for it, such as "AVX2".
const char* simd_target();

}  // namespace headrace::kernels
