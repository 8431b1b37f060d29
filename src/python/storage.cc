// Lends the library fsspec and the vendors' credentials, and lets Python look at any storage.
#include <nanobind/stl/optional.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "core/error.h"
#include "core/secrets.h"
#include "io/fs/file_system.h"
#include "io/fs/path.h"
#include "io/fs/patterns.h"
#include "io/remote/credentials.h"
#include "python/bindings.h"
#include "python/interruptible.h"
#include "python/storage_calls.h"

namespace headrace::python {
namespace {

class FsspecFile final : public io::File {
 public:
  explicit FsspecFile(std::string url)
      : url_(std::move(url)), size_(std::stoull(call_storage("size", {url_}).at(0))) {}

  size_t size() const override { return size_; }
  bool is_remote() const override { return true; }
  io::FileStatus status() const override { return {size_}; }

  void read(size_t offset, std::span<char> to) const override {
    if (to.empty()) return;
    const std::vector<std::string> parts =
        call_storage("read", {url_, std::to_string(offset), std::to_string(offset + to.size())});
    if (parts.at(0).size() != to.size()) {
      fail(ErrorKind::kIo, "cannot read \"{}\": {} bytes were asked for at {}, but {} came", url_,
           to.size(), offset, parts[0].size());
    }
    std::ranges::copy(parts[0], to.begin());
  }

 private:
  std::string url_;
  size_t size_;
};

// By fsspec's words.
const char* name_of_kind(io::EntryKind kind) {
  return kind == io::EntryKind::kFile     ? "file"
         : kind == io::EntryKind::kFolder ? "directory"
                                          : "other";
}

io::EntryKind kind_named(const std::string& type) {
  return type == "file"        ? io::EntryKind::kFile
         : type == "directory" ? io::EntryKind::kFolder
                               : io::EntryKind::kOther;
}

class Fsspec final : public io::FileSystem {
 public:
  bool is_remote() const override { return true; }

  std::unique_ptr<io::File> open(const std::string& url) const override {
    return std::make_unique<FsspecFile>(url);
  }

  std::vector<io::Entry> list(const std::string& url, const NameTest& wanted) const override {
    const std::vector<std::string> parts = call_storage("entries", {url});
    std::vector<io::Entry> entries;
    for (size_t i = 0; i + 1 < parts.size(); i += 2) {
      if (wanted(parts[i])) entries.push_back({parts[i], kind_named(parts[i + 1])});
    }
    return entries;
  }

  std::optional<io::EntryKind> stat(const std::string& url) const override {
    const std::vector<std::string> parts = call_storage("kind", {url});
    return parts.empty() ? std::nullopt : std::optional(kind_named(parts[0]));
  }
};

io::Credentials credentials_from_python(const std::string& service) {
  const std::vector<std::string> parts = call_storage("credentials", {service});
  io::Credentials credentials;
  for (size_t i = 0; i + 1 < parts.size(); i += 2) credentials[parts[i]] = parts[i + 1];
  return credentials;
}

std::optional<const char*> kind_of_path(nb::handle path) {
  const auto kind =
      run_interruptibly([name = to_bytes(path)] { return io::file_system_of(name).stat(name); });
  return kind ? std::optional(name_of_kind(*kind)) : std::nullopt;
}

nb::dict folder_entries(nb::handle path) {
  const auto entries = run_interruptibly([name = to_bytes(path)] {
    return io::file_system_of(name).list(name, [](const std::string&) { return true; });
  });
  nb::dict kinds;
  for (const io::Entry& entry : entries) {
    kinds[to_text(entry.name)] = name_of_kind(entry.kind);
  }
  return kinds;
}

nb::list paths_matching(nb::handle pattern) {
  const auto expand = [name = to_bytes(pattern)] { return io::expand_patterns({name}); };
  return list_of(run_interruptibly(expand), to_text);
}

}  // namespace

void bind_storage(nb::module_& module) {
  io::serve_other_schemes(std::make_unique<Fsspec>());
  io::set_credential_provider(credentials_from_python);
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(stop_storage_calls));

  module.def("kind_of_path", kind_of_path);
  module.def("list_folder", folder_entries);
  module.def("expand_pattern", paths_matching);
  module.def("join_path", [](nb::handle folder, nb::handle name) {
    return to_text(io::join_path(to_bytes(folder), to_bytes(name)));
  });
  module.def("without_secrets",
             [](nb::handle text) { return to_text(without_secrets(to_bytes(text))); });
}

}  // namespace headrace::python
