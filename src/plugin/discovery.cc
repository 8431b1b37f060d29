#include "plugin/discovery.h"

#include <map>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "core/error.h"
#include "core/os.h"
#include "op/discovery.h"
#include "plugin/catalog.h"
#include "plugin/library.h"

namespace headrace::plugin {
namespace {

thread_local bool is_paused = false;

enum class Search { kNone, kSymbols, kFile };

struct Progress {
  os::LoaderCounts counts;
  std::map<std::string, Search> searched;  // by name
  Search depth = Search::kNone;            // that every mapped file has had
};

void search(Progress& progress, Search depth) {
  std::vector<Library> found;
  for (const std::string& name : os::mapped_files()) {
    Search& done = progress.searched[name];
    if (done >= depth) continue;
    done = depth;
    if (Library library = find_mapped(name); !library.entry_points.empty()) {
      found.push_back(std::move(library));
      done = Search::kFile;
    } else if (depth == Search::kFile) {
      try {
        check_mapped_fit(name);
      } catch (const Error& error) {
        Catalog::instance().refuse(library.path, error.what());
      }
    }
  }
  progress.depth = depth;
  Catalog::instance().adopt(std::move(found));
}

std::string explain(std::string_view name) {
  std::string certain, possible;
  for (const Refused& refused : Catalog::instance().refused()) {
    if (refused.operators.contains(std::string(name))) {
      certain = fmt::format("it is in {}, which was refused: {}", refused.path, refused.cause);
    } else if (refused.operators.empty()) {
      possible +=
          fmt::format("\nIt may be in {}, which was refused: {}", refused.path, refused.cause);
    }
  }
  if (!certain.empty() || possible.empty()) return certain;
  return "Headrace does not have it; if it is a plugin's, load that first." + possible;
}

const bool registered = (registry::set_discovery({discover, explain}), true);

}  // namespace

void discover(bool after_miss) {
  if (is_paused) return;
  const DiscoveryPause pause;
  static std::mutex mutex;
  static auto& shared = *new Progress;

  const Search depth = after_miss ? Search::kFile : Search::kSymbols;
  const os::LoaderCounts counts = os::loader_counts();
  std::unique_lock lock(mutex);
  if (counts == shared.counts && shared.depth >= depth) {
    lock.unlock();
    if (after_miss) Catalog::instance().adopt({});
    return;
  }
  // A name may now stand for another file.
  Progress progress = counts.removed == shared.counts.removed ? shared : Progress{};
  progress.counts = counts;

  // Without the lock, which a static initialiser may want while it holds the system loader's.
  lock.unlock();
  search(progress, depth);
  lock.lock();
  shared = std::move(progress);
}

DiscoveryPause::DiscoveryPause() : was_paused_(std::exchange(is_paused, true)) {}

DiscoveryPause::~DiscoveryPause() { is_paused = was_paused_; }

}  // namespace headrace::plugin
