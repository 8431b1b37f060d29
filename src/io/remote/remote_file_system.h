// What all storage that speaks HTTP has in common: retries, errors, and objects read by ranges.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "io/fs/file_system.h"
#include "io/remote/http.h"
#include "io/remote/responses.h"

namespace headrace::io {

class RemoteFileSystem : public FileSystem {
 public:
  bool is_remote() const final { return true; }
  std::unique_ptr<File> open(const std::string& url) const final;
  std::unique_ptr<File> open_for_ranges(const std::string& url) const final;
  std::vector<Entry> list(const std::string& url, const NameTest& wanted) const final;
  std::optional<EntryKind> stat(const std::string& url) const final;

  // With the credentials that hold now.
  virtual HttpRequest request_for(const std::string& url) const = 0;

  // Makes and sends the request until the answer is one that will not pass, and throws if there is
  // none in time. If a body for `to` breaks off, the response is returned with what has come.
  HttpResponse fetch(const std::string& url, const std::function<HttpRequest()>& make) const;

  // Throws what the response's status means.
  [[noreturn]] void fail_on_status(const std::string& url, const HttpResponse& response) const;

 protected:
  // One part of a folder's listing.
  struct Page {
    HttpRequest request;
    std::string prefix;  // that each name in the answer begins with
  };

  // `position` is empty for the first page. Nothing if this storage cannot list.
  virtual std::optional<Page> page_of(const std::string& /*url*/,
                                      const std::string& /*position*/) const {
    return std::nullopt;
  }
  virtual ListingPage parse_page(const HttpResponse& response) const {
    return parse_bucket_listing(response.body);
  }

  // Mends what it can after a refusal, such as expired credentials. Returns whether to try again.
  virtual bool prepare_retry(const std::string& /*url*/, const HttpResponse& /*refusal*/) const {
    return false;
  }

  // What to check when access is refused.
  virtual std::string advice_on_refusal() const = 0;

 private:
  bool is_folder(const std::string& url) const;
};

}  // namespace headrace::io
