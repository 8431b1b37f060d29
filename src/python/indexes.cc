// The work of wds2idx and tfrecord2idx.
#include <functional>

#include "io/about_file.h"
#include "io/file.h"
#include "io/tfrecord.h"
#include "io/webdataset.h"
#include "python/bindings.h"
#include "python/gil.h"

namespace headrace::python {
namespace {

// The index, and a warning or "".
nb::tuple index_of(nb::handle path,
                   const std::function<std::string(const io::ByteSource&, io::Oddity&)>& make) {
  const std::string name = to_bytes(path);
  std::string index;
  io::Oddity oddity;
  {
    const WithoutGil unlocked;
    const io::File file(name);
    io::about_file(name, [&] { index = make(file, oddity); });
  }
  return nb::make_tuple(to_binary(index), to_text(oddity.text()));
}

}  // namespace

void bind_indexes(nb::module_& module) {
  module.def("webdataset_index",
             [](nb::handle path) { return index_of(path, io::webdataset::make_index); });
  module.def("tfrecord_index", [](nb::handle path) {
    return index_of(path, [](const io::ByteSource& file, io::Oddity& /*oddity*/) {
      return io::tfrecord::make_index(file);
    });
  });
}

}  // namespace headrace::python
