// Result codes, and each thread's last error.
#include <pthread.h>

#include <cstdlib>
#include <cstring>
#include <exception>

#include "capi/boundary.h"

namespace headrace::capi {
namespace {

struct ResultText {
  daliResult_t result;
  const char *name, *description;
};

#define NAMED(result) result, #result
constexpr ResultText kTexts[] = {
    {NAMED(DALI_SUCCESS), "The call did what was asked."},
    {NAMED(DALI_NO_DATA), "What was asked for is absent."},
    {NAMED(DALI_NOT_READY), "The work has not ended yet."},
    {NAMED(DALI_ERROR), "The call failed."},
    {NAMED(DALI_ERROR_INVALID_HANDLE), "A handle is NULL."},
    {NAMED(DALI_ERROR_INVALID_ARGUMENT), "An argument has a bad value."},
    {NAMED(DALI_ERROR_INVALID_TYPE), "A value has the wrong type."},
    {NAMED(DALI_ERROR_INVALID_OPERATION), "That cannot be done in this state, or with this data."},
    {NAMED(DALI_ERROR_OUT_OF_RANGE), "An index is past the end, or there is nothing to take."},
    {NAMED(DALI_ERROR_INVALID_KEY), "Nothing has that name."},
    {NAMED(DALI_ERROR_SYSTEM), "A system call failed."},
    {NAMED(DALI_ERROR_PATH_NOT_FOUND), "There is no such file or folder."},
    {NAMED(DALI_ERROR_IO_ERROR), "A file cannot be read or written."},
    {NAMED(DALI_ERROR_TIMEOUT), "The time allowed for waiting ran out."},
    {NAMED(DALI_ERROR_OUT_OF_MEMORY), "Host or GPU memory ran out."},
    {NAMED(DALI_ERROR_INTERNAL), "Headrace has a bug."},
    {NAMED(DALI_ERROR_UNLOADING), "The library has been shut down."},
    {NAMED(DALI_ERROR_CUDA_ERROR), "There is no such GPU, or a CUDA call failed."},
};
#undef NAMED

ResultText text_of(daliResult_t result) {
  for (const ResultText& text : kTexts) {
    if (text.result == result) return text;
  }
  return {result, "<invalid>", "<invalid>"};
}

daliResult_t result_of(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::kFailure: return DALI_ERROR_INVALID_OPERATION;
    case ErrorKind::kValue: return DALI_ERROR_INVALID_ARGUMENT;
    case ErrorKind::kType: return DALI_ERROR_INVALID_TYPE;
    case ErrorKind::kKey: return DALI_ERROR_INVALID_KEY;
    case ErrorKind::kOutOfRange: return DALI_ERROR_OUT_OF_RANGE;
    case ErrorKind::kNotFound: return DALI_ERROR_PATH_NOT_FOUND;
    case ErrorKind::kIo:
    case ErrorKind::kSystem: return DALI_ERROR_IO_ERROR;
    case ErrorKind::kOutOfMemory: return DALI_ERROR_OUT_OF_MEMORY;
    case ErrorKind::kCuda: return DALI_ERROR_CUDA_ERROR;
    case ErrorKind::kInternal: break;
  }
  return DALI_ERROR_INTERNAL;
}

thread_local daliResult_t last_result = DALI_SUCCESS;

// A thread_local string would be gone before the client's static destructors make their calls.
pthread_key_t message_key() {
  static const pthread_key_t key = [] {
    pthread_key_t made = 0;
    pthread_key_create(&made, std::free);
    return made;
  }();
  return key;
}

daliResult_t set_last_error(daliResult_t result, const char* message) noexcept {
  std::free(pthread_getspecific(message_key()));
  pthread_setspecific(message_key(), message == nullptr ? nullptr : strdup(message));
  return last_result = result;
}

}  // namespace

daliResult_t note_current_exception() noexcept {
  try {
    try {
      throw;
    } catch (const ResultError& error) {
      return set_last_error(error.result(), error.what());
    } catch (...) {
      const Error error = Error::from(std::current_exception());
      return set_last_error(result_of(error.kind()), error.what());
    }
  } catch (const std::bad_alloc&) {
    return set_last_error(DALI_ERROR_OUT_OF_MEMORY, nullptr);
  }
}

}  // namespace headrace::capi

using namespace headrace::capi;

daliResult_t daliGetLastError() { return last_result; }

const char* daliGetLastErrorMessage() {
  if (last_result == DALI_SUCCESS) return "";
  const auto* message = static_cast<const char*>(pthread_getspecific(message_key()));
  return message != nullptr ? message : text_of(last_result).description;
}

void daliClearLastError() { set_last_error(DALI_SUCCESS, nullptr); }

const char* daliGetErrorName(daliResult_t result) { return text_of(result).name; }

const char* daliGetErrorDescription(daliResult_t result) { return text_of(result).description; }
