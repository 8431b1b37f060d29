// What we need of the operating system beyond POSIX.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace headrace::os {

// Threads. All of these are about the calling one.

void set_thread_name(const char* name);
std::string thread_name();

// A thread with a shorter slice goes first, and shares of the CPU stay as they are. Before Linux
// 6.12 this does nothing.
void set_time_slice(std::chrono::nanoseconds slice);

// How often the thread has had to wait. Being preempted does not count.
long times_blocked();

// Memory and files. A failure leaves its cause in errno.

bool use_huge_pages(void* data, size_t bytes);
bool hide_from_forks(void* data, size_t bytes);

// The descriptor of a file that has no name and lives in memory, or -1.
int create_memory_file();

// The lock belongs to the descriptor, so threads exclude each other too, and it ends with the
// process.
bool try_lock_byte(int descriptor, int64_t offset);
void unlock_byte(int descriptor, int64_t offset);

// Returns once the other end is closed, whether or not data is left to read.
void wait_for_hangup(int socket);

// The system's loader. A `library` is a handle from dlopen.

// A link to the running program's file.
const char* program_link();

// How many files have been mapped and unmapped so far.
struct LoaderCounts {
  uint64_t added = 0, removed = 0;
  bool operator==(const LoaderCounts&) const = default;
};
LoaderCounts loader_counts();

// In order of loading. The program's name is empty.
std::vector<std::string> mapped_files();

std::string path_of(void* library);
std::vector<const char*> dependencies_of(void* library);
bool contains(void* library, const void* address);

// The folders that are searched for what it loads, without those of the loader's cache.
std::vector<std::string> search_path_of(void* library);

}  // namespace headrace::os
