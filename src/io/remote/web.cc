// http:// and https://
#include "io/remote/remote_file_system.h"

namespace headrace::io {
namespace {

class WebFileSystem final : public RemoteFileSystem {
 public:
  HttpRequest request_for(const std::string& url) const override { return {.url = url}; }

 private:
  std::string advice_on_refusal() const override { return "if the URL is signed, has it expired?"; }
};

const auto registered = [] {
  register_file_system("http", std::make_unique<WebFileSystem>());
  register_file_system("https", std::make_unique<WebFileSystem>());
  return true;
}();

}  // namespace
}  // namespace headrace::io
