// The object that a plugin makes for one node, with the memory that it allocates.
#pragma once

#include "op/node.h"
#include "plugin/arguments.h"
#include "plugin/boundary.h"
#include "plugin/own_memory.h"

namespace headrace::plugin {

// `Table` is a HeadraceOperator or a HeadraceSource.
template <class Table>
class Instance {
 public:
  Instance(const Table& table, const Node& node)
      : table(table), memory(node.device_id), object(table.context) {
    if (table.create == nullptr) return;
    const OwnMemory::Scope scope(memory);
    call(table.create, table.context, SpecView(node).get(), &object);
  }

  ~Instance() {
    if (table.destroy == nullptr) return;
    // Where CUDA has shut down already, the process is ending and the object may stay.
    serve([this] {
      const OwnMemory::Scope scope(memory);
      table.destroy(object);
    });
  }

  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;

  template <class Function, class... Args>
  void invoke(Function* function, Args... args) {
    const OwnMemory::Scope scope(memory);
    call(function, object, args...);
  }

  const Table table;
  OwnMemory memory;
  void* object;
};

}  // namespace headrace::plugin
