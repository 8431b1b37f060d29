// How much one piece of input may ask for. A parser checks a size that it has read before it takes
// memory for it, so that a damaged file is an error and not the end of the process.
#pragma once

#include <cstdint>
#include <string_view>

namespace headrace {

enum class Limit {
  kPixels,       // height times width of an image; HEADRACE_MAX_PIXELS
  kRecordBytes,  // one file, record or array, as read or as decoded; HEADRACE_MAX_RECORD_BYTES
  kHeaderBytes,  // one header or other description of data; HEADRACE_MAX_HEADER_BYTES
  kNesting,      // levels of lists and objects inside each other; HEADRACE_MAX_NESTING
};

// The default, or else what the limit's environment variable held when it was first needed.
uint64_t limit_of(Limit limit);

// Throws if `value` is past the limit. `what` is the subject of the message, as in "the pax header
// has 99999999 bytes, over the limit of 16777216; set HEADRACE_MAX_HEADER_BYTES to allow more".
void check_limit(Limit limit, uint64_t value, std::string_view what);

}  // namespace headrace
