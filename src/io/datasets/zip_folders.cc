// Makes a zip archive a folder: "photos.zip/cats/1.jpg" is a member of "photos.zip".
#include <algorithm>
#include <deque>
#include <memory>
#include <mutex>
#include <utility>

#include "core/ascii.h"
#include "core/error.h"
#include "io/formats/zip.h"
#include "io/fs/about_file.h"
#include "io/fs/file_system.h"
#include "io/fs/path.h"
#include "io/fs/url.h"
#include "io/remote/per_process.h"

namespace headrace::io {
namespace {

struct ZipArchive {
  std::string path;
  std::unique_ptr<File> file;
  FileStatus opened_as;
  std::vector<zip::Member> members;

  bool has_changed() const {
    const FileStatus now = file->status();
    return !now.has_name || now.size != opened_as.size || now.modified != opened_as.modified;
  }

  auto first_from(const std::string& name) const {
    return std::ranges::lower_bound(members, name, {}, &zip::Member::name);
  }
};

// The archives that were opened last, since a list of members takes long to read.
class RecentArchives {
 public:
  // Null if `path` is no file.
  std::shared_ptr<const ZipArchive> open(const std::string& path) {
    if (auto known = find(path)) {
      if (!known->has_changed()) return known;
      forget(path);
    }
    if (storage_of(path).stat(path) != EntryKind::kFile) return nullptr;
    auto archive =
        std::make_shared<ZipArchive>(ZipArchive{path, storage_of(path).open_for_ranges(path)});
    archive->opened_as = archive->file->status();
    archive->members = about_file(path, [&] { return zip::list(*archive->file); });

    const std::lock_guard lock(mutex_);
    std::erase_if(archives_, [&](const auto& other) { return other->path == path; });
    if (archives_.size() == kMost) archives_.pop_front();
    return archives_.emplace_back(std::move(archive));
  }

  void forget(const std::string& path) {
    const std::lock_guard lock(mutex_);
    std::erase_if(archives_, [&](const auto& archive) { return archive->path == path; });
  }

 private:
  static constexpr size_t kMost = 32;

  std::shared_ptr<const ZipArchive> find(const std::string& path) {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find(archives_, path, &ZipArchive::path);
    return found == archives_.end() ? nullptr : *found;
  }

  std::mutex mutex_;
  std::deque<std::shared_ptr<const ZipArchive>> archives_;
};

class ZipMemberFile final : public File {
 public:
  explicit ZipMemberFile(std::string content) : content_(std::move(content)) {}

  size_t size() const override { return content_.size(); }
  FileStatus status() const override { return {size()}; }
  void read(size_t offset, std::span<char> to) const override {
    MemorySource(content_).read(offset, to);
  }

 private:
  std::string content_;
};

// Without empty parts and those that are ".".
std::string member_name(std::string_view path) {
  std::string name;
  for (const std::string_view part : split_at('/', path)) {
    if (!part.empty() && part != ".") name.append(name.empty() ? "" : "/").append(part);
  }
  return name;
}

struct PlaceInArchive {
  std::shared_ptr<const ZipArchive> archive;  // null if the path only looks as if it led into one
  std::string name;

  std::string prefix() const { return name.empty() ? "" : name + "/"; }

  const zip::Member* member() const {
    const auto found = archive->first_from(name);
    return found != archive->members.end() && found->name == name ? &*found : nullptr;
  }

  bool is_folder() const {
    const auto first = archive->first_from(prefix());
    return name.empty() || (first != archive->members.end() && first->name.starts_with(prefix()));
  }
};

// An archive's own path stands for a folder only if it is listed.
PlaceInArchive place_of(const std::string& path, bool is_listed = false) {
  const std::string_view bare = before_query(path);
  for (size_t end = end_of_archive_name(path); end != path.npos;
       end = end_of_archive_name(path, end)) {
    if (end == bare.size() && !is_listed) break;
    auto archive =
        per_process<RecentArchives>().open(path.substr(0, end) + path.substr(bare.size()));
    if (!archive) continue;
    const std::string name = member_name(bare.substr(end));
    return {std::move(archive), is_http(path) ? percent_decode(name) : name};
  }
  return {};
}

class ZipFolders final : public FileSystem {
 public:
  std::unique_ptr<File> open(const std::string& path) const override {
    const PlaceInArchive place = place_of(path);
    return place.archive ? extract(place) : storage_of(path).open(path);
  }

  std::unique_ptr<File> open_for_ranges(const std::string& path) const override {
    const PlaceInArchive place = place_of(path);
    return place.archive ? extract(place) : storage_of(path).open_for_ranges(path);
  }

  std::vector<Entry> list(const std::string& folder, const NameTest& wanted) const override {
    const PlaceInArchive place = place_of(folder, /*is_listed=*/true);
    if (!place.archive) return storage_of(folder).list(folder, wanted);
    if (!place.is_folder()) {
      fail(ErrorKind::kNotFound, "\"{}\" has no folder \"{}\"", place.archive->path, place.name);
    }
    const std::string prefix = place.prefix();
    std::vector<Entry> entries;
    auto member = place.archive->first_from(prefix);
    while (member != place.archive->members.end() && member->name.starts_with(prefix)) {
      const size_t slash = member->name.find('/', prefix.size());
      const bool is_file = slash == std::string::npos;
      Entry entry{member->name.substr(prefix.size(), slash - prefix.size()),
                  is_file ? EntryKind::kFile : EntryKind::kFolder};
      // All that a folder holds sorts before its name with the letter that follows '/'.
      member = is_file ? member + 1 : place.archive->first_from(prefix + entry.name + '0');
      const bool is_named = !entry.name.empty() && entry.name != "." && entry.name != "..";
      if (is_named && wanted(entry.name)) entries.push_back(std::move(entry));
    }
    return entries;
  }

  std::optional<EntryKind> stat(const std::string& path) const override {
    const PlaceInArchive place = place_of(path);
    if (!place.archive) return storage_of(path).stat(path);
    if (place.is_folder()) return EntryKind::kFolder;
    return place.member() != nullptr ? std::optional(EntryKind::kFile) : std::nullopt;
  }

 private:
  static std::unique_ptr<File> extract(const PlaceInArchive& place) {
    const ZipArchive& archive = *place.archive;
    const zip::Member* member = place.member();
    if (member == nullptr) {
      fail(ErrorKind::kNotFound, "\"{}\" has no member \"{}\"", archive.path, place.name);
    }
    try {
      return std::make_unique<ZipMemberFile>(
          about_file(archive.path, [&] { return zip::extract(*archive.file, *member); }));
    } catch (const Error& error) {
      // A remote archive shows only now that it has changed.
      if (error.kind() == ErrorKind::kIo) per_process<RecentArchives>().forget(archive.path);
      throw;
    }
  }
};

const bool registered = (serve_archives(std::make_unique<ZipFolders>()), true);

}  // namespace
}  // namespace headrace::io
