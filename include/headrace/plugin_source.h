// A reader in a plugin. It only loads records by number; Headrace gives it the arguments of the
// built-in readers, and does the sharding, shuffling, padding and resuming.
//
//   HEADRACE_REGISTER_SOURCE(readers__Lines, Lines);
//   DALI_SCHEMA(readers__Lines).NumOutput(1).AddArg("path", "The file to read.", DALI_STRING);
#pragma once

#include <string_view>

#include "dali/pipeline/operator/operator.h"

namespace headrace {
inline namespace HEADRACE_HEADERS {

class Record {
 public:
  explicit Record(HeadraceRecord* record) : record_(record) {}

  // Uninitialised memory for one output. Every output must get some.
  void* allocate(int output, const dali::TensorShape<>& shape, dali::DALIDataType type,
                 const dali::TensorLayout& layout = {}) {
    void* data = nullptr;
    dali::glue::check(dali::glue::host().allocate_field(record_, output, type, shape.size(),
                                                        shape.data(), layout.c_str(), &data));
    return data;
  }

  template <class T>
  T* allocate(int output, const dali::TensorShape<>& shape, const dali::TensorLayout& layout = {}) {
    return static_cast<T*>(allocate(output, shape, dali::type2id<T>::value, layout));
  }

  // For errors and `source_info`.
  void set_name(std::string_view name) {
    dali::glue::check(dali::glue::host().name_record(record_, dali::glue::lend(name)));
  }

 private:
  HeadraceRecord* record_;
};

// Made from a `const dali::OpSpec&`, which lasts only for the constructor.
class DataSource {
 public:
  virtual ~DataSource() = default;

  // The number of records in all shards together.
  virtual int64_t size() const = 0;

  // May block, and is called on many threads at once.
  virtual void load(int64_t index, Record& record) const = 0;

  // Tells data sets of one size apart, so that one's checkpoint is refused for another.
  virtual uint64_t fingerprint() const { return 0; }
};

template <class Source>
void declare_source(dali::glue::Declaration& declaration, HeadraceRegistrar* registrar) {
  using dali::glue::serve;
  auto table = dali::glue::blank<HeadraceSource>();
  table.schema = declaration.name;
  table.context = &declaration;
  table.create = [](void* context, const HeadraceSpec* spec, void** instance) {
    return serve([&] {
      DataSource* made =
          new Source(static_cast<dali::glue::Declaration*>(context)->make_spec(*spec));
      *instance = made;
    });
  };
  table.destroy = [](void* self) { delete static_cast<DataSource*>(self); };
  table.describe = [](void* self, int64_t* size, uint64_t* fingerprint) {
    return serve([&] {
      *size = static_cast<DataSource*>(self)->size();
      *fingerprint = static_cast<DataSource*>(self)->fingerprint();
    });
  };
  table.load = [](void* self, int64_t index, HeadraceRecord* fields) {
    Record record(fields);
    return serve([&] { static_cast<DataSource*>(self)->load(index, record); });
  };
  dali::glue::check(dali::glue::host().add_source(registrar, &table));
}

}  // namespace HEADRACE_HEADERS
}  // namespace headrace

#define HEADRACE_REGISTER_SOURCE(Name, Class)                                           \
  static HEADRACE_DECLARATION headrace_source_##Name(::dali::glue::declarations, #Name, \
                                                     ::headrace::declare_source<Class>)
