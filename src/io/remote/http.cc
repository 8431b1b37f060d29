#include "io/remote/http.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <exception>
#include <memory>
#include <mutex>
#include <new>
#include <utility>

#include "core/ascii.h"
#include "io/fs/read_group.h"
#include "io/fs/url.h"
#include "io/remote/curl_library.h"
#include "io/remote/per_process.h"

namespace headrace::io {
namespace {

constexpr int kMostRedirects = 10;
constexpr size_t kMostIdleClients = 320, kMostHeaders = 256, kLongestErrorBody = 64 << 10;
constexpr int kMillisecondsBetweenChecks = 50;

struct FreeCurl {
  void operator()(curl_slist* list) const { curl().curl_slist_free_all(list); }
};

// Makes one request at a time, and keeps its last few connections open.
struct Client {
  Client() = default;
  ~Client() {
    curl().curl_easy_cleanup(easy);
    curl().curl_multi_cleanup(multi);
  }
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  CURL* easy = curl().curl_easy_init();
  CURLM* multi = curl().curl_multi_init();  // unlike curl_easy_perform, it lets us stop at once
};

class Clients {
 public:
  std::unique_ptr<Client> take() {
    std::unique_lock lock(mutex_);
    if (idle_.empty()) {
      lock.unlock();
      return std::make_unique<Client>();
    }
    std::unique_ptr<Client> client = std::move(idle_.back());
    idle_.pop_back();
    return client;
  }

  void give_back(std::unique_ptr<Client> client) {
    const std::lock_guard lock(mutex_);
    if (idle_.size() < kMostIdleClients) idle_.push_back(std::move(client));
  }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<Client>> idle_;
};

bool is_transient_failure(CURLcode code) {
  constexpr std::array kTransient{
      CURLE_COULDNT_RESOLVE_PROXY, CURLE_COULDNT_RESOLVE_HOST, CURLE_COULDNT_CONNECT,
      CURLE_PARTIAL_FILE,          CURLE_OPERATION_TIMEDOUT,   CURLE_SSL_CONNECT_ERROR,
      CURLE_GOT_NOTHING,           CURLE_SEND_ERROR,           CURLE_RECV_ERROR};
  return std::ranges::count(kTransient, code) > 0;
}

// One request to one URL.
class Transfer {
 public:
  Transfer(const HttpRequest& request, const std::string& url) : request_(request) {
    if (client_->easy == nullptr || client_->multi == nullptr) throw std::bad_alloc();
    response_.url = url;
    set(CURLOPT_URL, percent_encode(url, "%:/?[]@!$&'()*+,;=").c_str());
    set(CURLOPT_USERAGENT, "headrace/" HEADRACE_VERSION);
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
    set(CURLOPT_BUFFERSIZE, 256L << 10);
    set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    set(CURLOPT_ERRORBUFFER, cause_.data());
    set(CURLOPT_SOCKOPTFUNCTION, close_on_exec);
    set(CURLOPT_HEADERFUNCTION, callback<&Transfer::take_header>);
    set(CURLOPT_HEADERDATA, this);
    set(CURLOPT_WRITEFUNCTION, callback<&Transfer::take_body>);
    set(CURLOPT_WRITEDATA, this);
    set(CURLOPT_SSL_VERIFYPEER, request.checks_certificate ? 1L : 0L);
    set(CURLOPT_SSL_VERIFYHOST, request.checks_certificate ? 2L : 0L);
    static const std::string kDefaultCaFile = default_ca_file();
    const std::string& ca_file = request.ca_file.empty() ? kDefaultCaFile : request.ca_file;
    if (!ca_file.empty()) set(CURLOPT_CAINFO, ca_file.c_str());
    if (const auto& range = request.range) {
      set(CURLOPT_RANGE, fmt::format("{}-{}", range->offset, range->end() - 1).c_str());
    }
    if (!request.unless_etag.empty()) add_header("If-None-Match: " + request.unless_etag);
    if (origin_of(url) == origin_of(request.url)) add_credentials();
    set(CURLOPT_HTTPHEADER, headers_.get());
  }

  ~Transfer() {
    curl().curl_multi_remove_handle(client_->multi, client_->easy);
    curl().curl_easy_reset(client_->easy);
    per_process<Clients>().give_back(std::move(client_));
  }
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  HttpResponse run() {
    const CURLcode code = wait_for_end();
    if (exception_) std::rethrow_exception(exception_);
    ReadGroup::count(&NetworkCounters::requests, 1);
    ReadGroup::count(&NetworkCounters::bytes, static_cast<int64_t>(response_.received));
    if (code != CURLE_OK && !response_.is_too_long) {
      response_.failure = cause_[0] != '\0' ? cause_.data() : curl().curl_easy_strerror(code);
      response_.failure_is_transient = is_transient_failure(code);
    }
    return std::move(response_);
  }

  // Empty if there is none.
  std::string redirect() const {
    const char* url = nullptr;
    curl().curl_easy_getinfo(client_->easy, CURLINFO_REDIRECT_URL, &url);
    return url != nullptr ? url : "";
  }

 private:
  using Clock = std::chrono::steady_clock;

  template <class Value>
  void set(CURLoption option, Value value) {
    if (const CURLcode code = curl().curl_easy_setopt(client_->easy, option, value)) {
      fail(ErrorKind::kSystem, "libcurl refuses option {} for \"{}\": {}", static_cast<int>(option),
           request_.url, curl().curl_easy_strerror(code));
    }
  }

  void add_header(const std::string& header) {
    if (header.find_first_of("\r\n") != std::string::npos) {
      fail(ErrorKind::kSystem, "the token for \"{}\" has a line break in it", request_.url);
    }
    curl_slist* longer = curl().curl_slist_append(headers_.get(), header.c_str());
    if (longer == nullptr) throw std::bad_alloc();
    if (!headers_) headers_.reset(longer);
  }

  void add_credentials() {
    for (const std::string& header : request_.private_headers) add_header(header);
    if (request_.aws_key_id.empty()) return;
    require_curl_that_signs();
    add_header(  // of the empty body
        "x-amz-content-sha256: e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855");
    set(CURLOPT_AWS_SIGV4, fmt::format("aws:amz:{}:s3", request_.aws_region).c_str());
    set(CURLOPT_USERNAME, request_.aws_key_id.c_str());
    set(CURLOPT_PASSWORD, request_.aws_secret.c_str());
  }

  CURLcode wait_for_end() {
    CURLM* multi = client_->multi;
    CURLMcode code = curl().curl_multi_add_handle(multi, client_->easy);
    for (int count = 0; code == CURLM_OK;) {
      ReadGroup::throw_if_ended();
      code = curl().curl_multi_perform(multi, &count);
      if (const CURLMsg* end = curl().curl_multi_info_read(multi, &count)) return end->data.result;
      if (const Seconds patience = request_.timeout / 4; Clock::now() - heard_at_ > patience) {
        const std::string cause = fmt::format("the server was silent for {:g} s", patience.count());
        cause_[cause.copy(cause_.data(), cause_.size() - 1)] = '\0';
        return CURLE_OPERATION_TIMEDOUT;
      }
      if (code != CURLM_OK) break;
      code = curl().curl_multi_wait(multi, nullptr, 0, kMillisecondsBetweenChecks, nullptr);
    }
    return CURLE_FAILED_INIT;
  }

  static int close_on_exec(void* /*data*/, curl_socket_t socket, curlsocktype /*purpose*/) {
    fcntl(socket, F_SETFD, FD_CLOEXEC);
    return CURL_SOCKOPT_OK;
  }

  // No exception may pass through libcurl. A count that differs makes it stop.
  template <bool (Transfer::*kTake)(std::string_view)>
  static size_t callback(char* data, size_t /*one*/, size_t size, void* self) {
    auto& transfer = *static_cast<Transfer*>(self);
    transfer.heard_at_ = Clock::now();
    try {
      return (transfer.*kTake)({data, size}) ? size : 0;
    } catch (...) {
      transfer.exception_ = std::current_exception();
      return 0;
    }
  }

  bool take_header(std::string_view line) {
    long status = 0;
    curl().curl_easy_getinfo(client_->easy, CURLINFO_RESPONSE_CODE, &status);
    response_.status = static_cast<int>(status);
    if (const size_t colon = line.find(':'); colon != std::string_view::npos) {
      response_.headers[to_lower(line.substr(0, colon))] = trim(line.substr(colon + 1));
    }
    return ++header_lines_ <= kMostHeaders;
  }

  bool take_body(std::string_view bytes) {
    const bool is_direct = response_.is_good() && !request_.to.empty();
    const uint64_t most = is_direct             ? request_.to.size()
                          : response_.is_good() ? request_.most
                                                : kLongestErrorBody;
    const uint64_t announced =
        parse_number<uint64_t>(response_.header("content-length")).value_or(0);
    response_.is_too_long = std::max<uint64_t>(announced, response_.received + bytes.size()) > most;
    if (response_.is_too_long) return false;
    if (is_direct) {
      bytes.copy(request_.to.data() + response_.received, bytes.size());
    } else {
      if (response_.received == 0) response_.body.reserve(std::min<uint64_t>(announced, 1 << 20));
      response_.body += bytes;
    }
    response_.received += bytes.size();
    return true;
  }

  const HttpRequest& request_;
  HttpResponse response_;
  std::unique_ptr<curl_slist, FreeCurl> headers_;
  std::array<char, CURL_ERROR_SIZE> cause_{};
  std::unique_ptr<Client> client_ = per_process<Clients>().take();
  Clock::time_point heard_at_ = Clock::now();
  size_t header_lines_ = 0;
  std::exception_ptr exception_;
};

// libcurl could follow them, but would send our own headers along to the other host.
HttpResponse follow_redirects(const HttpRequest& request, std::string url) {
  for (int redirects = 0;; redirects++) {
    Transfer transfer(request, url);
    HttpResponse response = transfer.run();
    std::string next = transfer.redirect();
    if (next.empty() || !response.failure.empty()) return response;
    if (redirects == kMostRedirects) {
      response.failure = "there are too many redirects";
    } else if (!is_http(next) || (url.starts_with("https") && !next.starts_with("https"))) {
      response.failure = fmt::format("it redirects to \"{}\", which is not safe to follow", next);
    }
    if (!response.failure.empty()) return response;
    url = std::move(next);
  }
}

}  // namespace

std::string_view HttpResponse::header(std::string_view name) const {
  const auto found = headers.find(name);
  return found != headers.end() ? std::string_view(found->second) : std::string_view();
}

std::string_view origin_of(std::string_view url) {
  return url.substr(0, url.find_first_of("/?", scheme_of(url).size() + 3));
}

HttpResponse http_get(const HttpRequest& request) {
  if (!is_http(request.url)) {
    fail(ErrorKind::kSystem,
         "a server's address must begin with http:// or https://, unlike \"{}\"", request.url);
  }
  if (!request.redirected_to.empty()) {
    HttpResponse response = follow_redirects(request, request.redirected_to);
    if (response.is_good()) return response;  // else its signature may have expired
  }
  return follow_redirects(request, request.url);
}

}  // namespace headrace::io
