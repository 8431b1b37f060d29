// Lends the library pyarrow, through python/headrace/_storage/tables.
#include <exception>
#include <memory>
#include <string>
#include <vector>

#include "io/tables/table_library.h"
#include "python/bindings.h"
#include "python/gil.h"
#include "python/keep_alive.h"
#include "python/storage_calls.h"

namespace headrace::python {
namespace {

using Strings = std::vector<std::string>;

// What Python reads from during one call. An error would lose its kind on the way through pyarrow.
struct LentFile {
  const io::ByteSource* content;
  std::exception_ptr failure;
};

std::string address_of(const void* object) {
  return std::to_string(reinterpret_cast<uintptr_t>(object));
}

// Each ends in a zero byte.
std::string joined(const Strings& names) {
  std::string text;
  for (const std::string& name : names) text.append(name).append(1, '\0');
  return text;
}

Strings call_about(const io::TableFile& file, const char* function, const Strings& rest) {
  LentFile lent{file.content};
  Strings arguments{file.path,
                    file.format.name,
                    file.format.delimiter,
                    joined(file.format.text_columns),
                    address_of(&lent),
                    std::to_string(file.content != nullptr ? file.content->size() : 0),
                    file.key,
                    file.is_plain_file ? "plain" : ""};
  arguments.insert(arguments.end(), rest.begin(), rest.end());
  try {
    return call_storage(function, arguments);
  } catch (const Error&) {
    if (lent.failure) std::rethrow_exception(lent.failure);
    throw;
  }
}

class PyArrow final : public io::TableLibrary {
 public:
  Strings describe(const io::TableFile& file, const Strings& columns) const override {
    return call_about(file, "describe_table", {joined(columns)});
  }

  std::shared_ptr<const io::ArrowArray> read(
      const io::TableFile& file, const std::string& place, const Strings& columns,
      const std::vector<io::ColumnType>& types) const override {
    Strings names;
    for (const io::ColumnType& type : types) names.push_back(type.to_text());
    // Its memory may be Python's, so a worker must not be the one to release it.
    const auto array = std::make_shared<io::ArrowArray>();
    const BufferPtr owner = borrow_memory(nullptr, 0, Place::host(), [array] {
      if (array->release != nullptr) array->release(array.get());
    });
    call_about(file, "read_table",
               {joined(columns), joined(names), place, address_of(array.get())});
    return {owner, array.get()};
  }
};

bool read_lent_file(uintptr_t file, size_t offset, uintptr_t to, size_t size) {
  LentFile& lent = *reinterpret_cast<LentFile*>(file);
  const WithoutGil unlocked;
  try {
    lent.content->read(offset, {reinterpret_cast<char*>(to), size});
  } catch (const std::exception&) {
    lent.failure = std::current_exception();
  }
  return !lent.failure;
}

}  // namespace

void bind_tables(nb::module_& module) {
  io::set_table_library(std::make_unique<PyArrow>());
  module.def("read_lent_file", read_lent_file);
}

}  // namespace headrace::python
