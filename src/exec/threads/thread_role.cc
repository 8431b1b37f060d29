#include "exec/threads/thread_role.h"

#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>

namespace headrace {
namespace {

// The kernel's sched_attr, which older C libraries do not declare.
struct SchedulingAttributes {
  uint32_t size, policy;
  uint64_t flags;
  int32_t nice;
  uint32_t priority;
  uint64_t slice_ns, deadline, period;
};

// On either side of Linux's default of about 3 ms.
constexpr uint64_t kLongSliceNs = 6'000'000, kShortSliceNs = 500'000;

}  // namespace

// When workers fill all cores, a thread that the GPU wakes can stand in line for longer than a
// whole batch takes, and so can the consumer. From Linux 6.12 on, a thread with a shorter slice
// goes first. Shares of the CPU stay as they are, and other kernels ignore the slice or refuse the
// call.
void take_role(const char* name, ThreadRole role) {
  pthread_setname_np(pthread_self(), name);
  SchedulingAttributes attributes{};
  if (syscall(SYS_sched_getattr, 0, &attributes, sizeof(attributes), 0) != 0) return;
  if (attributes.policy != SCHED_OTHER) return;
  attributes.slice_ns = role == ThreadRole::kComputes ? kLongSliceNs : kShortSliceNs;
  syscall(SYS_sched_setattr, 0, &attributes, 0);
}

}  // namespace headrace
