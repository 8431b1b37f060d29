#include "kernels/common/simd_target.h"

#include "core/simd_targets.h"

#include <fmt/core.h>
#include <hwy/targets.h>
#include <strings.h>

#include <cstdlib>
#include <string>

#include "core/warning.h"

namespace headrace::kernels {
namespace {

// Highway's versions name Arm's one target differently.
const char* name_of(int64_t target) { return HWY_ARCH_ARM_A64 ? "NEON" : hwy::TargetName(target); }

// Each target is a bit, and better targets have lower bits.
void allow_targets_up_to(int64_t best) {
  // Not DisableTargets: in Highway 1.0, asking for the supported targets undoes its effect on
  // dispatch.
  hwy::SetSupportedTargetsForTest((hwy::SupportedTargets() & ~(best - 1)) | HWY_STATIC_TARGET);
}

[[gnu::constructor]] void apply_simd_setting() {
  const char* setting = std::getenv("HEADRACE_SIMD");
  if (setting == nullptr || *setting == '\0') return;
  std::string choices;
  for (int64_t left = HWY_TARGETS; left != 0; left &= left - 1) {
    const int64_t target = left & -left;
    const char* name = target == HWY_STATIC_TARGET ? "baseline" : name_of(target);
    if (strcasecmp(setting, name) == 0 || strcasecmp(setting, name_of(target)) == 0) {
      allow_targets_up_to(target);
      return;
    }
    choices += (choices.empty() ? "" : ", ") + std::string(name);
  }
  warn(fmt::format("HEADRACE_SIMD is \"{}\", which is not one of {}; using {}", setting, choices,
                   simd_target()));
}

}  // namespace

const char* simd_target() {
  const int64_t usable = (hwy::SupportedTargets() & HWY_TARGETS) | HWY_STATIC_TARGET;
  return name_of(usable & -usable);
}

}  // namespace headrace::kernels
