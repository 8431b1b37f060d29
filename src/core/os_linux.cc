// The wheel runs on Linux 4.18 with glibc 2.28, so nothing here may need a later one.
#include "core/os.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <span>

#include "core/error.h"

namespace headrace::os {
namespace {

// The kernel's sched_attr, which older C libraries do not declare.
struct SchedulingAttributes {
  uint32_t size, policy;
  uint64_t flags;
  int32_t nice;
  uint32_t priority;
  uint64_t slice_ns, deadline, period;
};

bool set_lock(int descriptor, int64_t offset, short type) {
  struct flock byte {};
  byte.l_type = type;
  byte.l_start = offset;
  byte.l_len = 1;
  return fcntl(descriptor, F_OFD_SETLK, &byte) == 0;
}

const link_map& map_of(void* library) {
  link_map* map = nullptr;
  require(dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0,
          "the system's loader does not describe it");
  return *map;
}

}  // namespace

void set_thread_name(const char* name) { pthread_setname_np(pthread_self(), name); }

std::string thread_name() {
  std::array<char, 16> name{};
  pthread_getname_np(pthread_self(), name.data(), name.size());
  return name.data();
}

void set_time_slice(std::chrono::nanoseconds slice) {
  SchedulingAttributes attributes{};
  if (syscall(SYS_sched_getattr, 0, &attributes, sizeof(attributes), 0) != 0) return;
  if (attributes.policy != SCHED_OTHER) return;
  attributes.slice_ns = slice.count();
  syscall(SYS_sched_setattr, 0, &attributes, 0);
}

long times_blocked() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw;
}

bool use_huge_pages(void* data, size_t bytes) { return madvise(data, bytes, MADV_HUGEPAGE) == 0; }

bool hide_from_forks(void* data, size_t bytes) { return madvise(data, bytes, MADV_DONTFORK) == 0; }

int create_memory_file() { return memfd_create("headrace", MFD_CLOEXEC); }

bool try_lock_byte(int descriptor, int64_t offset) { return set_lock(descriptor, offset, F_WRLCK); }

void unlock_byte(int descriptor, int64_t offset) { set_lock(descriptor, offset, F_UNLCK); }

void wait_for_hangup(int socket) {
  pollfd watched{.fd = socket, .events = POLLRDHUP, .revents = 0};
  while (poll(&watched, 1, -1) < 0 && errno == EINTR) {
  }
}

const char* program_link() { return "/proc/self/exe"; }

LoaderCounts loader_counts() {
  LoaderCounts counts;
  const auto read = [](dl_phdr_info* info, size_t, void* to) {
    *static_cast<LoaderCounts*>(to) = {info->dlpi_adds, info->dlpi_subs};
    return 1;
  };
  dl_iterate_phdr(read, &counts);
  return counts;
}

std::vector<std::string> mapped_files() {
  std::vector<std::string> names;
  const auto append = [](dl_phdr_info* info, size_t, void* to) {
    static_cast<std::vector<std::string>*>(to)->emplace_back(info->dlpi_name);
    return 0;
  };
  dl_iterate_phdr(append, &names);
  return names;
}

std::string path_of(void* library) { return map_of(library).l_name; }

std::vector<const char*> dependencies_of(void* library) {
  const link_map& map = map_of(library);
  ElfW(Addr) names = 0;
  for (const ElfW(Dyn)* entry = map.l_ld; entry->d_tag != DT_NULL; entry++) {
    if (entry->d_tag == DT_STRTAB) names = entry->d_un.d_ptr;
  }
  if (names < map.l_addr) names += map.l_addr;  // only some loaders have relocated it

  std::vector<const char*> needed;
  for (const ElfW(Dyn)* entry = map.l_ld; entry->d_tag != DT_NULL; entry++) {
    if (entry->d_tag != DT_NEEDED) continue;
    needed.push_back(reinterpret_cast<const char*>(names + entry->d_un.d_val));
  }
  return needed;
}

bool contains(void* library, const void* address) {
  Dl_info info{};
  void* home = nullptr;
  return dladdr1(address, &info, &home, RTLD_DL_LINKMAP) != 0 && home == &map_of(library);
}

std::vector<std::string> search_path_of(void* library) {
  Dl_serinfo sizes{};
  if (dlinfo(library, RTLD_DI_SERINFOSIZE, &sizes) != 0) return {};
  std::vector<Dl_serinfo> storage(sizes.dls_size / sizeof sizes + 1, sizes);
  if (dlinfo(library, RTLD_DI_SERINFO, storage.data()) != 0) return {};

  std::vector<std::string> folders;
  for (const Dl_serpath& folder : std::span(&storage[0].dls_serpath[0], sizes.dls_cnt)) {
    folders.emplace_back(folder.dls_name);
  }
  return folders;
}

}  // namespace headrace::os
