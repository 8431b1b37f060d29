#include "exec/threads/thread_role.h"

#include <chrono>

#include "core/os.h"

namespace headrace {

// When workers fill all cores, a thread that the GPU wakes can stand in line for longer than a
// whole batch takes, and so can the consumer. A thread with a shorter slice goes first.
void take_role(const char* name, ThreadRole role) {
  // On either side of Linux's default of about 3 ms.
  constexpr std::chrono::microseconds kLongSlice{6000}, kShortSlice{500};
  os::set_thread_name(name);
  os::set_time_slice(role == ThreadRole::kComputes ? kLongSlice : kShortSlice);
}

}  // namespace headrace
