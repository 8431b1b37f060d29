// One use of an operator as the user wrote it: what Python builds and a saved pipeline stores.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/device.h"
#include "op/argument.h"

namespace headrace {

// Where a consumer names another device than the producer, the graph inserts the copy.
struct EdgeRef {
  std::string name;
  Device device = Device::kCpu;
};

struct StackFrame {
  std::string file;
  int line = 0;
  std::string function, code;
};

struct OpSpec {
  using Arguments = std::map<std::string, ArgValue, std::less<>>;

  std::string schema;  // such as "decoders__Image"
  std::string name;    // unique in the pipeline
  Backend backend = Backend::kCpu;
  std::vector<EdgeRef> inputs, outputs;
  Arguments arguments;
  std::map<std::string, EdgeRef, std::less<>> argument_inputs;
  bool preserve = false;       // keep the operator even if no output needs it
  bool named_by_user = false;  // `name` was not made up

  // Operators of one group, such as those for an image and its mask, draw the same numbers.
  std::string seed_group;

  // For messages.
  std::string display_name;        // such as "fn.decoders.image"
  std::vector<StackFrame> origin;  // the user's calls that made the node, outermost first
};

}  // namespace headrace
