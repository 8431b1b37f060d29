// DALIInit, which DALI's C++ clients call first. Link with -ldali.
#pragma once

#include "dali/glue/client.h"
#include "dali/pipeline/operator/op_spec.h"

namespace dali {
inline namespace HEADRACE_HEADERS {

// The specs name allocators, which is a hint.
inline void DALIInit(const OpSpec& /*host*/, const OpSpec& /*pinned*/, const OpSpec& /*gpu*/) {
  glue::check_result(daliInit());
}

}  // namespace HEADRACE_HEADERS
}  // namespace dali
