// s3://bucket/key, on AWS or any server that speaks its protocol.
#include <algorithm>
#include <map>
#include <mutex>

#include "core/error.h"
#include "io/fs/url.h"
#include "io/remote/bucket_url.h"
#include "io/remote/credentials.h"
#include "io/remote/per_process.h"
#include "io/remote/remote_file_system.h"

namespace headrace::io {
namespace {

// Those that AWS has told us, when a request was signed for another.
struct BucketRegions {
  std::mutex mutex;
  std::map<std::string, std::string> by_bucket;
};

Credentials from_aws_files(const std::string& profile, const std::string& config_path,
                           const std::string& keys_path) {
  const std::string config = settings_file(config_path), keys = settings_file(keys_path);
  const std::string section = profile == "default" ? profile : "profile " + profile;
  const auto value = [&](const char* key) {
    const std::string found = ini_value(keys, profile, key);
    return found.empty() ? ini_value(config, section, key) : found;
  };
  return {{"key_id", value("aws_access_key_id")},
          {"secret", value("aws_secret_access_key")},
          {"token", value("aws_session_token")},
          {"region", value("region")},
          {"endpoint", value("endpoint_url")}};
}

// The variables come first, then botocore, and then the shared files.
Credentials aws_settings() {
  const std::string home = variable({"HOME"}), key_id = variable({"AWS_ACCESS_KEY_ID"});
  const std::string profile = variable({"AWS_PROFILE", "AWS_DEFAULT_PROFILE"}, "default");
  const std::string config = variable({"AWS_CONFIG_FILE"}, home + "/.aws/config");
  const std::string keys = variable({"AWS_SHARED_CREDENTIALS_FILE"}, home + "/.aws/credentials");
  const std::string name = fmt::format("aws {} {} {} {}", profile, config, keys, key_id);
  Credentials settings = remembered_credentials(name, [&] {
    Credentials found = key_id.empty() ? ask_credential_provider("aws") : Credentials();
    found.merge(from_aws_files(profile, config, keys));
    return found;
  });
  if (!key_id.empty()) {
    settings["key_id"] = key_id;
    settings["secret"] = variable({"AWS_SECRET_ACCESS_KEY"});
    settings["token"] = variable({"AWS_SESSION_TOKEN"});
  }
  settings["region"] = variable({"AWS_REGION", "AWS_DEFAULT_REGION"}, settings["region"]);
  settings["endpoint"] =
      variable({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"}, settings["endpoint"]);
  return settings;
}

bool is_host_label(std::string_view text) {
  return !text.empty() &&
         text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == text.npos;
}

std::string aws_address(const std::string& bucket, const std::string& region) {
  if (!is_host_label(region)) fail(ErrorKind::kSystem, "\"{}\" is not a region of AWS", region);
  const std::string host =
      fmt::format("s3.{}.amazonaws.com{}", region, region.starts_with("cn-") ? ".cn" : "");
  // AWS's certificate does not cover a name with further dots.
  return is_host_label(bucket) ? fmt::format("https://{}.{}", bucket, host)
                               : fmt::format("https://{}/{}", host, bucket);
}

class S3FileSystem final : public RemoteFileSystem {
 public:
  HttpRequest request_for(const std::string& url) const override {
    const BucketAndKey object(url);
    return request_in(object.bucket, percent_encode(object.key, "/"));
  }

 private:
  static HttpRequest request_in(const std::string& bucket, const std::string& rest) {
    Credentials settings = aws_settings();
    HttpRequest request{.aws_region = settings["region"].empty() ? "us-east-1" : settings["region"],
                        .aws_key_id = settings["key_id"],
                        .aws_secret = settings["secret"]};
    {
      auto& regions = per_process<BucketRegions>();
      const std::lock_guard lock(regions.mutex);
      if (regions.by_bucket.contains(bucket)) request.aws_region = regions.by_bucket[bucket];
    }
    const std::string endpoint = trimmed_endpoint(settings["endpoint"]);
    request.url = endpoint.empty() ? aws_address(bucket, request.aws_region) + "/" + rest
                                   : fmt::format("{}/{}/{}", endpoint, bucket, rest);
    if (!settings["token"].empty()) {
      request.private_headers.push_back("x-amz-security-token: " + settings["token"]);
    }
    request.ca_file = variable({"AWS_CA_BUNDLE"}, request.ca_file);
    request.checks_certificate = number_variable("DALI_S3_NO_VERIFY_SSL").value_or(0) == 0;
    return request;
  }

  std::optional<Page> page_of(const std::string& url, const std::string& position) const override {
    const BucketAndKey folder(url);
    return Page{request_in(folder.bucket, folder.listing_query(position)), folder.as_prefix()};
  }

  bool prepare_retry(const std::string& url, const HttpResponse& refusal) const override {
    const std::string code = bucket_error_code(refusal.body);
    if (code == "ExpiredToken" || code == "TokenRefreshRequired") {
      forget_credentials();
      return true;
    }
    const std::string_view region = refusal.header("x-amz-bucket-region");
    if ((refusal.status != 301 && refusal.status != 400) || !is_host_label(region)) return false;
    auto& regions = per_process<BucketRegions>();
    const std::lock_guard lock(regions.mutex);
    regions.by_bucket[BucketAndKey(url).bucket] = region;
    return true;
  }

  std::string advice_on_refusal() const override {
    return aws_settings()["key_id"].empty()
               ? "no credentials were found, so set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, "
                 "or install botocore for roles and single sign-on"
               : "check the credentials, and that they may read and list the bucket";
  }
};

const auto registered = (register_file_system("s3", std::make_unique<S3FileSystem>()), true);

}  // namespace
}  // namespace headrace::io
