// Without CUDA no pipeline has a GPU stage, so there is nothing to time.
#include "core/gpu_profiling.h"

#include "core/error.h"

namespace headrace::gpu {

Timestamp::Timestamp() { fail(ErrorKind::kInternal, "this build has no CUDA"); }
void Timestamp::record(Stream /*stream*/) const {}
int64_t Timestamp::nanoseconds_since(const Timestamp& /*earlier*/) const { return 0; }

void push_range(const char* /*name*/) noexcept {}
void pop_range() noexcept {}

}  // namespace headrace::gpu
