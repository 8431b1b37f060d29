// hf://datasets/owner/name[@revision]/path, and the same for spaces/ and, with no prefix, models.
#include <algorithm>

#include "core/ascii.h"
#include "core/error.h"
#include "io/fs/url.h"
#include "io/remote/bucket_url.h"
#include "io/remote/credentials.h"
#include "io/remote/remote_file_system.h"

namespace headrace::io {
namespace {

struct HubPath {
  explicit HubPath(const std::string& url) {
    const BucketAndKey parts(url);
    const bool has_kind = parts.bucket == "datasets" || parts.bucket == "spaces";
    kind = has_kind ? parts.bucket : "models";
    path = has_kind ? parts.key : parts.bucket + "/" + parts.key;
    const std::string owner = take_part(), name = take_part();
    if (owner.empty() || name.empty() || parts.bucket == "buckets") {
      fail(ErrorKind::kValue, "\"{}\" is not of the form hf://datasets/owner/name/path", url);
    }
    const size_t at = name.find('@');
    repository = percent_encode(owner + "/" + name.substr(0, at), "/");
    if (at == std::string::npos) return;
    revision = name.substr(at + 1);
    // The Hub's own branches, such as refs/convert/parquet, are written with their slashes.
    for (int more = revision == "refs" ? 2 : 0; more > 0; more--) revision += "/" + take_part();
    revision = percent_encode(revision, "%");
  }

  std::string take_part() {
    std::string part = path.substr(0, path.find('/'));
    path.erase(0, part.size() + 1);
    return part;
  }

  std::string kind, repository, revision = "main", path;
};

std::string hub_token() {
  if (std::string token = variable({"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"}); !token.empty()) {
    return std::string(trim(token));
  }
  const std::string cache = variable({"XDG_CACHE_HOME"}, variable({"HOME"}) + "/.cache");
  const std::string file =
      variable({"HF_TOKEN_PATH"}, variable({"HF_HOME"}, cache + "/huggingface") + "/token");
  return remembered_credentials("hub " + file, [&] {
    return Credentials{{"token", std::string(trim(settings_file(file)))}};
  })["token"];
}

class HubFileSystem final : public RemoteFileSystem {
 public:
  HttpRequest request_for(const std::string& url) const override {
    const HubPath file(url);
    return request_to(fmt::format("{}{}/resolve/{}/{}",
                                  file.kind == "models" ? "" : file.kind + "/", file.repository,
                                  file.revision, percent_encode(file.path, "/")));
  }

 private:
  static HttpRequest request_to(const std::string& rest) {
    const std::string offline = to_lower(variable({"HF_HUB_OFFLINE"}));
    if (offline == "1" || offline == "true" || offline == "yes" || offline == "on") {
      fail(ErrorKind::kSystem, "hf:// cannot be read while HF_HUB_OFFLINE is set");
    }
    const std::string endpoint = variable({"HF_ENDPOINT"}, "https://huggingface.co");
    HttpRequest request{.url = trimmed_endpoint(endpoint) + "/" + rest};
    if (const std::string token = hub_token(); !token.empty()) {
      request.private_headers.push_back("Authorization: Bearer " + token);
    }
    return request;
  }

  std::optional<Page> page_of(const std::string& url, const std::string& position) const override {
    const HubPath folder(url);
    const std::string path = folder.path.substr(0, folder.path.find_last_not_of('/') + 1);
    const std::string rest =
        fmt::format("api/{}/{}/tree/{}{}{}{}", folder.kind, folder.repository, folder.revision,
                    path.empty() ? "" : "/", percent_encode(path, "/"), position);
    return Page{request_to(rest), path.empty() ? "" : path + "/"};
  }

  // Only the query of the next page is taken, so that the token cannot be led to another host.
  ListingPage parse_page(const HttpResponse& response) const override {
    const std::string_view next = next_link(response.header("link"));
    require(next.empty() || next.find('?') != next.npos, "it does not say how to go on");
    return {parse_hub_listing(response.body),
            std::string(next.empty() ? "" : next.substr(next.find('?')))};
  }

  std::string advice_on_refusal() const override {
    return "check the repository's name and, if it is private or gated, set HF_TOKEN";
  }
};

const auto registered = (register_file_system("hf", std::make_unique<HubFileSystem>()), true);

}  // namespace
}  // namespace headrace::io
