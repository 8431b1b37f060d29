// Where data is read from. Every reader, index and list goes through this. Errors name the path.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/fs/byte_source.h"

namespace headrace::io {

// Enough of a file's state to tell that it has changed.
struct FileStatus {
  size_t size = 0;
  int64_t modified = 0;  // in nanoseconds
  bool has_name = true;  // false once it is deleted or replaced
};

// Open for reading, and safe on any thread. Its `size` is as it was when it was opened.
class File : public ByteSource {
 public:
  // As it is now. A remote file does not ask its server, and fails a read once it has changed.
  virtual FileStatus status() const = 0;

  // No other file, and no other state of this one, has the same. Empty if that cannot be promised.
  virtual std::string version() const { return ""; }
};

// Of what a name leads to. Others are pipes, devices and, in a listing, links that lead nowhere.
enum class EntryKind { kFile, kFolder, kOther };

struct Entry {
  std::string name;
  EntryKind kind = EntryKind::kOther;
};

// It gets whole paths, with their scheme. Safe on any thread.
class FileSystem {
 public:
  using NameTest = std::function<bool(const std::string& name)>;

  virtual ~FileSystem() = default;

  // Whether each call costs a round trip.
  virtual bool is_remote() const { return false; }

  // Throws, and does not wait, if the path is not a file.
  virtual std::unique_ptr<File> open(const std::string& path) const = 0;

  // For a file that stays open, and of which parts are read. `open` may fetch its start at once.
  virtual std::unique_ptr<File> open_for_ranges(const std::string& path) const {
    return open(path);
  }

  // In any order. Names that are not `wanted` are left out before anything is asked about them.
  virtual std::vector<Entry> list(const std::string& folder, const NameTest& wanted) const = 0;

  // Nothing if the path leads nowhere, or if that cannot be found out. Throws if a server fails.
  virtual std::optional<EntryKind> stat(const std::string& path) const = 0;
};

// From now on, it serves the paths that begin with "<scheme>://". Throws if another one does.
void register_file_system(std::string_view scheme, std::unique_ptr<FileSystem> file_system);

// From now on, it serves the schemes that have no file system of their own.
void serve_other_schemes(std::unique_ptr<FileSystem> file_system);

// From now on, it serves the paths that may lead into an archive.
void serve_archives(std::unique_ptr<FileSystem> file_system);

// The one for the path's scheme, or else the local one.
const FileSystem& storage_of(std::string_view path);

// The same, unless the path may lead into an archive.
const FileSystem& file_system_of(std::string_view path);

// How many files the process may have open at once.
size_t open_file_limit();

inline std::unique_ptr<File> open_file(const std::string& path) {
  return file_system_of(path).open(path);
}

inline bool path_exists(const std::string& path) {
  return file_system_of(path).stat(path).has_value();
}

}  // namespace headrace::io
