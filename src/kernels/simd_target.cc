#include "kernels/simd_target.h"

#include "core/simd_targets.h"

#include <hwy/targets.h>

namespace headrace::kernels {

const char* simd_target() { return hwy::TargetName(hwy::SupportedAndGeneratedTargets().front()); }

}  // namespace headrace::kernels
