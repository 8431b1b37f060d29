// Calls into Headrace, and errors on their way to and from it.
#pragma once

#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <string_view>

#include "dali/core/error_handling.h"
#include "dali/glue/host_table.h"

namespace dali {
inline namespace HEADRACE_HEADERS {
namespace glue {

inline const HeadraceHost& host() {
  if (host_table == nullptr) throw DALIException("this works only once the plugin is loaded");
  return *host_table;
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
