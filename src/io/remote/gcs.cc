// gs://bucket/key, through the XML API of Google Cloud Storage.
#include "core/error.h"
#include "io/fs/url.h"
#include "io/remote/bucket_url.h"
#include "io/remote/credentials.h"
#include "io/remote/remote_file_system.h"

namespace headrace::io {
namespace {

Credentials google_credentials() {
  if (number_variable("DALI_GCS_ANONYMOUS").value_or(0) != 0) return {};
  if (const std::string token = variable({"GOOGLE_OAUTH_ACCESS_TOKEN"}); !token.empty()) {
    return {{"token", token}};
  }
  return remembered_credentials("google " + variable({"GOOGLE_APPLICATION_CREDENTIALS"}),
                                [] { return ask_credential_provider("google"); });
}

class GcsFileSystem final : public RemoteFileSystem {
 public:
  HttpRequest request_for(const std::string& url) const override {
    const BucketAndKey object(url);
    return request_in(object.bucket, "/" + percent_encode(object.key, "/"));
  }

 private:
  static HttpRequest request_in(const std::string& bucket, const std::string& rest) {
    if (number_variable("DALI_GCS_VERIFY_CHECKSUMS").value_or(0) != 0) {
      fail(ErrorKind::kSystem, "DALI_GCS_VERIFY_CHECKSUMS is not supported; unset it");
    }
    const std::string endpoint =
        variable({"DALI_GCS_ENDPOINT_URL", "CLOUD_STORAGE_EMULATOR_ENDPOINT"},
                 "https://storage.googleapis.com");
    HttpRequest request{.url = fmt::format("{}/{}{}", trimmed_endpoint(endpoint), bucket, rest)};
    Credentials credentials = google_credentials();
    if (!credentials["token"].empty()) {
      request.private_headers.push_back("Authorization: Bearer " + credentials["token"]);
    }
    if (!credentials["project"].empty()) {
      request.private_headers.push_back("x-goog-user-project: " + credentials["project"]);
    }
    if (const double seconds = number_variable("DALI_GCS_REQUEST_TIMEOUT_SEC").value_or(0);
        seconds > 0) {
      request.timeout = Seconds(seconds);
    }
    return request;
  }

  std::optional<Page> page_of(const std::string& url, const std::string& position) const override {
    const BucketAndKey folder(url);
    return Page{request_in(folder.bucket, folder.listing_query(position)), folder.as_prefix()};
  }

  bool prepare_retry(const std::string& /*url*/, const HttpResponse& refusal) const override {
    if (refusal.status == 401) forget_credentials();
    return refusal.status == 401;
  }

  std::string advice_on_refusal() const override {
    return google_credentials()["token"].empty()
               ? "no credentials were sent, so install google-auth and requests for the "
                 "application default credentials, or set GOOGLE_OAUTH_ACCESS_TOKEN"
               : "check the credentials, and that they may read and list the bucket";
  }
};

const auto registered = (register_file_system("gs", std::make_unique<GcsFileSystem>()), true);

}  // namespace
}  // namespace headrace::io
