// The work of wds2idx, tfrecord2idx and `headrace index`.
#include <functional>
#include <utility>

#include "io/datasets/make_manifest.h"
#include "io/datasets/manifest.h"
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

std::vector<std::string> all_to_bytes(const nb::list& texts) {
  std::vector<std::string> all;
  for (const nb::handle text : texts) all.push_back(to_bytes(text));
  return all;
}

// The manifest, and the number of its samples.
nb::tuple manifest_of(const nb::list& paths, const nb::list& names, nb::handle filter) {
  const io::NewManifest made = run_interruptibly(std::bind_front(
      io::make_manifest, all_to_bytes(paths), all_to_bytes(names), to_bytes(filter)));
  return nb::make_tuple(to_binary(made.content), made.samples);
}

}  // namespace

void bind_indexes(nb::module_& module) {
  module.def("make_manifest", manifest_of);
  module.def("manifest_format", [](nb::handle path) {
    return to_text(run_interruptibly([name = to_bytes(path)] {
      return io::about_file(name, [&] { return io::read_manifest(*io::open_file(name)).format; });
    }));
  });
  module.def("webdataset_index",
             [](nb::handle path) { return index_of(path, io::webdataset::make_index); });
  module.def("tfrecord_index", [](nb::handle path) {
    return index_of(path, [](const io::ByteSource& file, io::ParseWarning& /*warning*/) {
      return io::tfrecord::make_index(file);
    });
  });
}

}  // namespace headrace::python
