// What every C function does at its edge: check pointers, and turn exceptions into result codes.
#pragma once

#include <cxxabi.h>

#include <cstddef>
#include <iterator>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

#include "core/error.h"
#include "core/gpu.h"
#include "dali/dali.h"

namespace headrace::capi {

// For the results that no ErrorKind stands for.
class ResultError : public std::runtime_error {
 public:
  ResultError(daliResult_t result, const std::string& message)
      : std::runtime_error(message), result_(result) {}
  daliResult_t result() const { return result_; }

 private:
  daliResult_t result_;
};

// Makes the exception that is being handled this thread's last error.
daliResult_t note_current_exception() noexcept;

// Throws after the last daliShutdown.
void require_initialized();

// Runs the body of a C function, which returns a result or nothing.
template <class Body>
daliResult_t guarded(Body body) {
  try {
    require_initialized();
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return DALI_SUCCESS;
    } else {
      return body();
    }
  } catch (const abi::__forced_unwind&) {
    throw;  // the client cancelled its thread; to stop that would abort the process
  } catch (...) {
    return note_current_exception();
  }
}

template <class T>
T* not_null(T* argument, std::string_view name) {
  if (argument == nullptr) fail(ErrorKind::kValue, "`{}` must not be NULL", name);
  return argument;
}

template <class Object>
Object& object_of(Object* handle) {
  if (handle == nullptr) {
    throw ResultError(DALI_ERROR_INVALID_HANDLE,
                      fmt::format("the {} handle is NULL", Object::kName));
  }
  return *handle;
}

// `guarded` for a function that hands out what `make` returns, or null after a failure.
template <class Handle, class Make>
daliResult_t guarded_new(Handle** out, Make make) {
  if (out != nullptr) *out = nullptr;
  return guarded([&] {
    not_null(out, "out");
    *out = make();
  });
}

// `what` is a singular noun.
template <class Items>
auto& item_at(Items& items, int index, std::string_view what) {
  if (index < 0 || static_cast<size_t>(index) >= items.size()) {
    fail(ErrorKind::kOutOfRange, "{0} {1} was asked for, but the number of {0}s is {2}", what,
         index, items.size());
  }
  return *std::next(items.begin(), index);
}

template <class T>
std::span<const T> array_of(const T* items, int64_t count, std::string_view name) {
  if (count < 0) fail(ErrorKind::kValue, "`{}` cannot have {} items", name, count);
  return {count == 0 ? items : not_null(items, name), static_cast<size_t>(count)};
}

// A struct that begins with its size. What an older client's lacks is zero.
template <class Struct>
Struct sized_struct(const Struct* given, std::string_view name) {
  const size_t size = not_null(given, name)->struct_size;
  if (size < sizeof(size_t) || size > sizeof(Struct)) {
    fail(ErrorKind::kValue, "`{}.struct_size` is {}, but this release's struct has {} bytes", name,
         size, sizeof(Struct));
  }
  Struct whole{};
  __builtin_memcpy(&whole, given, size);
  return whole;
}

template <class T>
void set_if_wanted(T* out, T value) {
  if (out != nullptr) *out = value;
}

inline std::optional<gpu::Stream> optional_stream(const cudaStream_t* stream) {
  return stream == nullptr ? std::nullopt : std::optional(*stream);
}

// The number in an enum that a C caller passed. It may be none that C++ allows there.
template <class Enum>
int number_in(const Enum& value) {
  int number = 0;
  __builtin_memcpy(&number, &value, sizeof number);
  return number;
}

// In C a daliBool is a byte, and may be true without being 1.
inline bool is_true(const daliBool& flag) {
  return *reinterpret_cast<const unsigned char*>(&flag) != 0;
}

}  // namespace headrace::capi
