#include "io/formats/json_arrays.h"

#include <algorithm>
#include <cstring>

#include "core/error.h"
#include "core/limits.h"
#include "io/formats/text.h"
#include "io/fs/about_file.h"
#include "io/fs/file_system.h"

namespace headrace::io {
namespace {

// A window that slides over the file. Zeros follow its text, and stop every search.
class Scanner {
 public:
  explicit Scanner(const File& file) : file_(file) { read_more(); }

  size_t position() const { return read_ - (end_ - at_); }

  void skip_byte_order_mark() {
    const std::string_view start(text_.data(), end_);
    require(!start.empty(), "the file is empty");
    at_ = byte_order_mark_size(start);
  }

  // The next character that is not blank; zero at the end of the file.
  char peek() {
    do {
      at_ += std::strspn(&text_[at_], " \t\r\n");
    } while (at_ == end_ && read_more());
    return text_[at_];
  }

  bool take(char token) {
    const bool found = peek() == token;
    at_ += found;
    return found;
  }

  void expect(char token) {
    if (!take(token)) refuse(fmt::format("'{}'", token));
  }

  void expect_end() {
    peek();
    if (at_ != end_) refuse("the end of the file");
  }

  template <class ReadItem>
  void items(char open, char close, ReadItem read_item) {
    expect(open);
    if (take(close)) return;
    do {
      read_item();
    } while (take(','));
    expect(close);
  }

  // Valid until the scanner is used again.
  std::string_view value() {
    peek();
    while (true) {
      const size_t end = end_of_value();
      if (end < end_) {
        if (end == at_) refuse("a value");
        const std::string_view found(&text_[at_], end - at_);
        at_ = end;
        return found;
      }
      if (!read_more()) {
        at_ = end_;
        refuse("more");
      }
    }
  }

  [[noreturn]] void refuse(std::string_view expected) const {
    require(at_ < end_, "invalid JSON: the file is cut short at byte {}", position());
    fail("invalid JSON: expected {} at byte {}", expected, position());
  }

 private:
  static constexpr size_t kChunkSize = size_t{1} << 18;

  // Keeps the text from `at_` on. At least doubles it, so that a long value takes linear time.
  bool read_more() {
    const size_t kept = end_ - at_;
    check_limit(Limit::kRecordBytes, kept, "a JSON value");
    const size_t count = std::min(std::max(kChunkSize, kept), file_.size() - read_);
    text_.erase(0, at_);
    text_.resize(kept + count + kJsonPadding);
    file_.read(read_, {&text_[kept], count});
    read_ += count;
    at_ = 0;
    end_ = kept + count;
    std::fill(text_.begin() + end_, text_.end(), '\0');
    return count > 0;
  }

  // Both give `end_` or more if the window ends too soon.

  size_t end_of_string(size_t i) {
    for (i++; i < end_; i++) {
      if (text_[i] == '"') return i + 1;
      i += text_[i] == '\\';
    }
    return end_;
  }

  size_t end_of_value() {
    if (text_[at_] == '"') return end_of_string(at_);
    if (text_[at_] != '[' && text_[at_] != '{') {
      return at_ + std::strcspn(&text_[at_], ",:[]{}\" \t\r\n");
    }
    closers_.clear();
    size_t i = at_;
    do {
      i += std::strcspn(&text_[i], "\"[]{}");
      const char token = text_[i];
      if (token == '"') {
        i = end_of_string(i);
      } else if (token == '[' || token == '{') {
        closers_ += token == '[' ? ']' : '}';
        if (closers_.size() > max_depth_) check_limit(Limit::kNesting, closers_.size(), "the JSON");
        i++;
      } else if (token == closers_.back()) {
        closers_.pop_back();
        i++;
      } else if (i < end_) {
        at_ = i;
        refuse(fmt::format("'{}'", closers_.back()));
      }
    } while (i < end_ && !closers_.empty());
    return i;
  }

  const File& file_;
  const uint64_t max_depth_ = limit_of(Limit::kNesting);
  std::string text_;
  size_t at_ = 0, end_ = 0;  // in `text_`
  size_t read_ = 0;          // where `end_` is in the file
  std::string closers_;      // of the lists and objects that are open
};

std::string read_key(Scanner& scanner) {
  if (scanner.peek() != '"') scanner.refuse("a key");
  const std::string_view quoted = scanner.value();
  std::string key(quoted.substr(1, quoted.size() - 2));
  scanner.expect(':');
  return key;
}

}  // namespace

void for_each_array_element(const std::string& path,
                            const std::function<void(std::string_view, std::string_view)>& visit) {
  const auto file = open_file(path);
  about_file(path, [&] {
    Scanner scanner(*file);
    scanner.skip_byte_order_mark();
    require(scanner.peek() != '[', "expected a JSON object with named lists, but found a list");
    scanner.items('{', '}', [&] {
      const std::string key = read_key(scanner);
      if (scanner.peek() != '[') {
        scanner.value();
        return;
      }
      int64_t index = 0;
      scanner.items('[', ']', [&] {
        const std::string_view element = scanner.value();
        try {
          visit(key, element);
        } catch (const Error& error) {
          fail(error.kind(), "{}[{}], at byte {}: {}", key, index,
               scanner.position() - element.size(), error.what());
        }
        index++;
      });
    });
    scanner.expect_end();
  });
}

}  // namespace headrace::io
