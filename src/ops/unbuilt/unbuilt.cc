// DALI's operators that Headrace knows only by name, so that using one says what is lacking.
#include "op/op.h"

namespace headrace {
namespace {

Registered register_unbuilt(const char* lacking, const char* name, const char* old_name = nullptr) {
  SchemaBase::Draft draft;
  draft.schema.name = name;
  draft.schema.unbuilt = lacking;
  if (old_name != nullptr) draft.aliases.emplace_back(old_name);
  std::move(draft).publish();
  return {};
}

[[maybe_unused]] const Registered registered[] = {
    register_unbuilt("video readers", "readers__Video", "VideoReader"),
    register_unbuilt("video readers", "readers__VideoResize", "VideoReaderResize"),
    register_unbuilt("video readers", "experimental__readers__Video"),
    register_unbuilt("video decoders", "decoders__Video", "experimental__decoders__Video"),
    register_unbuilt("video inputs", "experimental__inputs__Video"),
    register_unbuilt("optical flow", "OpticalFlow"),
};

}  // namespace
}  // namespace headrace
