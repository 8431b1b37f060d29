// The parts of the module `headrace._native`, and the conversions that they share.
#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "core/gpu.h"

namespace headrace::python {

namespace nb = nanobind;

void bind_schemas(nb::module_& module);
void bind_builder(nb::module_& module);
void bind_tensors(nb::module_& module);
void bind_definition(nb::module_& module);
void bind_pipeline(nb::module_& module);
void bind_eager_pipeline(nb::module_& module);
void bind_plugins(nb::module_& module);
void bind_indexes(nb::module_& module);
void bind_storage(nb::module_& module);
void bind_tables(nb::module_& module);
void bind_videos(nb::module_& module);
void bind_sampling(nb::module_& module);
void bind_about(nb::module_& module);
void bind_inspection(nb::module_& module);
void bind_profiling(nb::module_& module);
void bind_callbacks(nb::module_& module);

// Native text is bytes that may hold a file's name, so it converts as by os.fsencode and
// os.fsdecode. `to_bytes` takes a str, bytes or a path.
std::string to_bytes(nb::handle text);
nb::str to_text(std::string_view bytes);

inline std::string_view view_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }
inline nb::bytes to_binary(std::string_view bytes) { return nb::bytes(bytes.data(), bytes.size()); }

template <class Range, class Convert = std::identity>
nb::list list_of(const Range& items, Convert convert = {}) {
  nb::list list;
  for (const auto& item : items) list.append(convert(item));
  return list;
}

inline gpu::Stream to_stream(uintptr_t handle) { return reinterpret_cast<gpu::Stream>(handle); }

}  // namespace headrace::python
