// Tags for the memory that a view points to.
#pragma once

#include <type_traits>

#include "dali/glue/config.h"

namespace dali {
inline namespace HEADRACE_HEADERS {

struct StorageCPU {};
struct StorageGPU {};
struct StorageUnified {};
struct ComputeCPU {};
struct ComputeGPU {};

template <class Storage>
struct is_cpu_accessible : std::bool_constant<!std::is_same_v<Storage, StorageGPU>> {};
template <class Storage>
struct is_gpu_accessible : std::bool_constant<!std::is_same_v<Storage, StorageCPU>> {};

}  // namespace HEADRACE_HEADERS
}  // namespace dali
