// A saved pipeline is either refused, or survives being saved and loaded again.
#include <cstdlib>
#include <optional>

#include "graph/serialization/serialization.h"

using namespace headrace;

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  std::optional<PipelineDef> def;
  try {
    def = parse_pipeline({data, size});
  } catch (const Error&) {
    return 0;
  }
  const std::string saved = serialize_pipeline(*def);
  if (parse_pipeline(saved).outputs.size() != def->outputs.size()) std::abort();
  return 0;
}
