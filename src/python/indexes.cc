// The work of wds2idx and tfrecord2idx.
#include <functional>
#include <utility>

#include "io/datasets/webdataset.h"
#include "io/formats/tfrecord.h"
#include "io/fs/about_file.h"
#include "io/fs/file_system.h"
#include "python/bindings.h"
#include "python/interruptible.h"

namespace headrace::python {
namespace {

// The index, and a warning or "".
nb::tuple index_of(
    nb::handle path,
    const std::function<std::string(const io::ByteSource&, io::ParseWarning&)>& make) {
  const auto [index, warning] = run_interruptibly([name = to_bytes(path), make] {
    io::ParseWarning noted;
    const auto file = io::file_system_of(name).open_for_ranges(name);
    std::string text = io::about_file(name, [&] { return make(*file, noted); });
    return std::pair(std::move(text), noted);
  });
  return nb::make_tuple(to_binary(index), to_text(warning.text()));
}

}  // namespace

void bind_indexes(nb::module_& module) {
  module.def("webdataset_index",
             [](nb::handle path) { return index_of(path, io::webdataset::make_index); });
  module.def("tfrecord_index", [](nb::handle path) {
    return index_of(path, [](const io::ByteSource& file, io::ParseWarning& /*warning*/) {
      return io::tfrecord::make_index(file);
    });
  });
}

}  // namespace headrace::python
