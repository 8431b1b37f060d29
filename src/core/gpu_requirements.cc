#include "core/gpu_requirements.h"

#include <fmt/core.h>

namespace headrace::gpu {

std::string problem_with_driver(int cuda) {
  // Any driver of the same major version will do, since the build holds machine code.
  if (cuda / 1000 >= HEADRACE_CUDA_MAJOR) return "";
  return fmt::format(
      "the NVIDIA driver is too old: it runs CUDA {}.{}, and this build of Headrace needs one for "
      "CUDA {} ({} or later)",
      cuda / 1000, cuda % 1000 / 10, HEADRACE_CUDA_MAJOR,
      HEADRACE_CUDA_MAJOR == 12 ? "driver 525" : "driver 580");
}

std::string problem_with_card(int sm) {
  if (sm >= HEADRACE_OLDEST_SM) return "";
  return fmt::format(
      "the card is too old: it has compute capability {}.{}, and this build of Headrace needs "
      "{}.{} or later",
      sm / 10, sm % 10, HEADRACE_OLDEST_SM / 10, HEADRACE_OLDEST_SM % 10);
}

}  // namespace headrace::gpu
