// Calls into Headrace, and errors on their way to and from it.
#pragma once

#include <dlfcn.h>

#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>

#include "dali/core/error_handling.h"
#include "dali/glue/host_table.h"

namespace dali {
inline namespace HEADRACE_HEADERS {
namespace glue {

// For code that runs before any entry point, or in a program that has none. By name, since a plugin
// links to nothing.
__attribute__((noinline, cold)) inline const HeadraceHost& find_host() {
  const char* const name = "headrace_plugin_host";
  void* function = dlsym(RTLD_DEFAULT, name);
  if (function == nullptr) {
    void* library = dlopen("libheadrace.so", RTLD_LAZY);
    if (library == nullptr) fail("this needs Headrace; link with -ldali (%s)", dlerror());
    function = dlsym(library, name);
  }
  const auto get = reinterpret_cast<decltype(&headrace_plugin_host)>(function);
  const HeadraceHost* table = get == nullptr ? nullptr : get(HEADRACE_PLUGIN_ABI);
  if (table == nullptr) fail("libheadrace.so is older than the headers of this build");
  set_host(table);
  return *table;
}

inline const HeadraceHost& host() {
  const HeadraceHost* table = __atomic_load_n(&host_table, __ATOMIC_ACQUIRE);
  return table != nullptr ? *table : find_host();
}

[[noreturn]] __attribute__((noinline, cold)) inline void throw_last_error(HeadraceStatus status) {
  throw HostError(status, host_table->last_error());
}

inline void check(HeadraceStatus status) {
  if (status != HEADRACE_OK) throw_last_error(status);
}

// For a catch block: makes what was caught this thread's last error.
__attribute__((noinline, cold)) inline HeadraceStatus report_exception() noexcept {
  const auto fail = host_table->fail;
  try {
    throw;
  } catch (const HostError& error) {
    return fail(error.status, error.what());
  } catch (const DALIException& error) {
    return fail(HEADRACE_FAILED, error.what());
  } catch (const std::bad_alloc& error) {
    return fail(HEADRACE_OUT_OF_MEMORY, error.what());
  } catch (const std::invalid_argument& error) {
    return fail(HEADRACE_BAD_VALUE, error.what());
  } catch (const std::out_of_range& error) {
    return fail(HEADRACE_OUT_OF_RANGE, error.what());
  } catch (const std::system_error& error) {
    const bool is_missing = error.code() == std::errc::no_such_file_or_directory;
    return fail(is_missing ? HEADRACE_NOT_FOUND : HEADRACE_IO_ERROR, error.what());
  } catch (const std::exception& error) {
    return fail(HEADRACE_FAILED, error.what());
  } catch (...) {
    return fail(HEADRACE_FAILED, "the plugin threw something that is not a std::exception");
  }
}

// Does work that Headrace asked for, and lets no exception reach it.
template <class Work>
HeadraceStatus serve(Work&& work) noexcept {
  try {
    work();
    return HEADRACE_OK;
  } catch (...) {
    return report_exception();
  }
}

inline std::shared_ptr<void> own(void* data, HeadraceHold* hold) {
  if (hold == nullptr) return nullptr;
  return {data, [hold](void*) { host_table->release(hold); }};
}

inline HeadraceText lend(std::string_view text) { return {text.data(), text.size()}; }
inline std::string_view read(HeadraceText text) { return {text.data, text.size}; }

// A struct of the ABI with its size set, and all else zero.
template <class Struct>
Struct blank() {
  Struct made{};
  made.struct_size = sizeof made;
  return made;
}

}  // namespace glue
}  // namespace HEADRACE_HEADERS
}  // namespace dali
