#include "op/blame.h"

#include <string>

namespace headrace {

Error blame(const OpSpec& spec, const Error& error, std::string_view subject) {
  std::string text = spec.display_name.empty() ? spec.schema : spec.display_name;
  if (spec.named_by_user) text += fmt::format(" (\"{}\")", spec.name);
  if (!subject.empty()) text += fmt::format(": {}", subject);
  text += fmt::format(": {}", error.what());
  if (!spec.origin.empty()) text += "\nThe operator was added at:";
  for (const StackFrame& frame : spec.origin) {
    text += fmt::format("\n  File \"{}\", line {}, in {}", frame.file, frame.line, frame.function);
    if (!frame.code.empty()) text += "\n    " + frame.code;
  }
  return {error.kind(), text};
}

}  // namespace headrace
