// Tells the system what one of our threads is for.
#pragma once

namespace headrace {

enum class ThreadRole { kComputes, kWaits };

// Names the calling thread, and has threads that wait go ahead of those that compute.
void take_role(const char* name, ThreadRole role);

}  // namespace headrace
