// Which of the compiled instruction sets this CPU runs.
#pragma once

namespace headrace::kernels {

// Highway's name for it, such as "AVX2".
const char* simd_target();

}  // namespace headrace::kernels
