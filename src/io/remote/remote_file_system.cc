#include "io/remote/remote_file_system.h"

#include <algorithm>
#include <chrono>
#include <random>
#include <set>
#include <thread>
#include <utility>

#include "core/ascii.h"
#include "core/error.h"
#include "io/fs/path.h"
#include "io/fs/read_group.h"
#include "io/remote/remote_file.h"

namespace headrace::io {
namespace {

using SteadyClock = std::chrono::steady_clock;

constexpr Seconds kFirstPause{0.05}, kLongestPause{4};

// One for the bucket's region, and one for credentials that have expired.
constexpr int kMostRetriesAfterRefusal = 2;

std::string describe_status(const HttpResponse& response) {
  const std::string code = bucket_error_code(response.body);
  return fmt::format("HTTP {}{}{}", response.status, code.empty() ? "" : ", ", code);
}

bool has_transient_status(const HttpResponse& response) {
  const int status = response.status;
  return status == 408 || status == 429 || (status >= 500 && status != 501 && status != 505) ||
         (status == 400 && bucket_error_code(response.body) == "RequestTimeout");
}

bool is_missing(const HttpResponse& response) {
  return response.status == 404 || response.status == 410;
}

bool is_refusal(const HttpResponse& response) {
  return response.status == 401 || response.status == 403;
}

// From half of `pause` to all of it, so that ranks which failed together do not return together.
Seconds with_jitter(Seconds pause) {
  std::random_device random;
  return pause * std::uniform_real_distribution(0.5, 1.0)(random);
}

void sleep_in_group(Seconds pause) {
  const auto end = SteadyClock::now() + pause;
  for (Seconds left = pause; left > Seconds(0); left = end - SteadyClock::now()) {
    std::this_thread::sleep_for(std::min(left, Seconds(0.05)));
    ReadGroup::throw_if_ended();
  }
}

}  // namespace

HttpResponse RemoteFileSystem::fetch(const std::string& url,
                                     const std::function<HttpRequest()>& make) const {
  check_path(url);
  const auto start = SteadyClock::now();
  int retries_after_refusal = 0;
  for (Seconds pause = kFirstPause;; pause = std::min(2 * pause, kLongestPause)) {
    const HttpRequest request = make();
    HttpResponse response = http_get(request);
    const std::chrono::nanoseconds elapsed = SteadyClock::now() - start;
    const bool has_part = response.status == 206 && !request.to.empty() && response.received > 0;
    const bool has_failed = !response.failure.empty() && !has_part;
    if (has_failed && !response.failure_is_transient) {
      fail(ErrorKind::kSystem, "cannot read \"{}\": {}", url, response.failure);
    }
    if (!has_failed && !has_transient_status(response)) {
      if (!response.is_good() && retries_after_refusal++ < kMostRetriesAfterRefusal &&
          prepare_retry(url, response))
        continue;
      ReadGroup::count(&NetworkCounters::time, elapsed.count());
      return response;
    }
    if (elapsed >= request.timeout) {
      ReadGroup::give_up(
          {ErrorKind::kSystem,
           fmt::format("cannot read \"{}\": {}; gave up after {:g} s, which "
                       "HEADRACE_STORAGE_TIMEOUT can change",
                       url, has_failed ? response.failure : describe_status(response),
                       request.timeout.count())});
    }
    const Seconds asked(parse_number<uint64_t>(response.header("retry-after")).value_or(0));
    ReadGroup::count(&NetworkCounters::retries, 1);
    sleep_in_group(
        std::min<Seconds>(std::max(with_jitter(pause), asked), request.timeout - elapsed));
  }
}

void RemoteFileSystem::fail_on_status(const std::string& url, const HttpResponse& response) const {
  const std::string status = describe_status(response);
  if (is_missing(response)) {
    fail(ErrorKind::kNotFound, "cannot open \"{}\": there is no such object ({})", url, status);
  }
  if (is_refusal(response)) {
    fail(ErrorKind::kSystem, "cannot read \"{}\": access is refused ({}); {}", url, status,
         advice_on_refusal());
  }
  fail(ErrorKind::kSystem, "cannot read \"{}\": the server answers with {}", url, status);
}

std::unique_ptr<File> RemoteFileSystem::open(const std::string& url) const {
  return open_remote_file(*this, url, RemoteUse::kWhole);
}

std::unique_ptr<File> RemoteFileSystem::open_for_ranges(const std::string& url) const {
  return open_remote_file(*this, url, RemoteUse::kRanges);
}

std::vector<Entry> RemoteFileSystem::list(const std::string& url, const NameTest& wanted) const {
  const std::optional<Page> first = page_of(url, "");
  if (!first) {
    fail(ErrorKind::kValue,
         "cannot list \"{}\": HTTP has no listings; name the files in a list, or with a pattern "
         "such as {{000..127}}",
         url);
  }
  const std::string& prefix = first->prefix;
  std::vector<Entry> entries;
  bool exists = prefix.empty();
  std::set<std::string> visited;
  for (std::string position; visited.insert(position).second;) {
    const HttpResponse response = fetch(url, [&] { return page_of(url, position)->request; });
    if (response.status != 200) fail_on_status(url, response);
    ListingPage page;
    try {
      require(!response.is_too_long, "it is too long");
      page = parse_page(response);
    } catch (const Error& error) {
      fail(ErrorKind::kSystem, "cannot list \"{}\": the answer is bad: {}", url, error.what());
    }
    exists |= !page.entries.empty();
    for (Entry& entry : page.entries) {
      // Some programs store an empty object for the folder itself.
      if (entry.name.size() <= prefix.size() || !entry.name.starts_with(prefix)) continue;
      entry.name = entry.name.substr(prefix.size());
      if (entry.name == "." || entry.name == ".." || !wanted(entry.name)) continue;
      entries.push_back(std::move(entry));
    }
    position = std::move(page.next);
    if (!position.empty()) continue;
    if (exists) return entries;
    fail(ErrorKind::kNotFound, "cannot open the folder \"{}\": no object's name begins so", url);
  }
  fail(ErrorKind::kSystem, "cannot list \"{}\": the server's pages go round in a circle", url);
}

bool RemoteFileSystem::is_folder(const std::string& url) const {
  if (!page_of(url, "")) return false;
  const HttpResponse response = fetch(url, [&] { return page_of(url, "")->request; });
  if (is_missing(response) || is_refusal(response)) return false;
  if (response.status != 200) fail_on_status(url, response);
  return !parse_page(response).entries.empty();
}

std::optional<EntryKind> RemoteFileSystem::stat(const std::string& url) const {
  const std::optional<Page> page = page_of(url, "");
  if (!page || !(page->prefix.empty() || url.ends_with('/'))) {
    // Not HEAD, for which a URL that is signed for GET does not hold.
    const HttpResponse response = fetch(url, [&] {
      HttpRequest request = request_for(url);
      request.range = {0, 1};
      request.most = 1;
      return request;
    });
    if (response.is_good() || response.status == 416) return EntryKind::kFile;
  }
  return is_folder(url) ? std::optional(EntryKind::kFolder) : std::nullopt;
}

}  // namespace headrace::io
