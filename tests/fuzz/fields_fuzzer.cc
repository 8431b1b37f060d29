// Filters, and fields of JSON. An input is a filter or a field's path, a line end, and a document.
#include <cstdlib>
#include <vector>

#include "io/formats/filter.h"
#include "io/formats/json_field.h"
#include "shard_fuzzing.h"

using namespace headrace::io;

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  const std::string_view input(data, size), line = input.substr(0, input.find('\n'));
  const std::string_view document = input.substr(line.size());
  const auto value_of = [&](std::string_view path) {
    const JsonField field = find_json_field(document, path);
    if (std::ssize(field.values) != field.shape.volume()) std::abort();
    return field.values.empty() ? Scalar() : field.values[0];
  };
  unless_refused([&] { value_of(line); });
  unless_refused([&] {
    const Filter filter(line);
    std::vector<Scalar> values;
    for (const std::string& name : filter.names()) values.push_back(value_of(name));
    filter.accepts(values);
  });
  return 0;
}
