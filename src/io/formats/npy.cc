#include "io/formats/npy.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <span>
#include <utility>

#include "core/limits.h"

namespace headrace::io {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kLengthOffset = kMagic.size() + 2;  // after the version

size_t text_offset(std::string_view start) {
  return kLengthOffset + (start[kMagic.size()] == 1 ? 2 : 4);
}

// The few kinds of Python literal that a header is made of.
class Literals {
 public:
  explicit Literals(std::string_view text) : text_(text) {}

  bool take(std::string_view token) {
    if (!rest().starts_with(token)) return false;
    at_ += token.size();
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) refuse(fmt::format("\"{}\"", token));
  }

  void expect_end() {
    if (!rest().empty()) refuse("its end");
  }

  std::string_view string() {
    const std::string_view text = rest();
    const bool is_quoted = text.starts_with('\'') || text.starts_with('"');
    const size_t end = is_quoted ? text.find(text[0], 1) : std::string_view::npos;
    if (end == std::string_view::npos) refuse("a string");
    at_ += end + 1;
    return text.substr(1, end - 1);
  }

  bool boolean() {
    if (take("True")) return true;
    if (!take("False")) refuse("True or False");
    return false;
  }

  Shape shape() {
    Shape result;
    items("(", ")", [&] { result.push_back(extent()); });
    return result;
  }

  template <class ReadItem>
  void items(std::string_view open, std::string_view close, ReadItem read_item) {
    expect(open);
    while (!take(close)) {
      read_item();
      if (!take(",")) return expect(close);
    }
  }

 private:
  std::string_view rest() {
    at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
    return text_.substr(at_);
  }

  int64_t extent() {
    const std::string_view text = rest();
    int64_t value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    if (error != std::errc() || value < 0) refuse("an extent");
    at_ += end - text.begin();
    take("L");  // from Python 2
    return value;
  }

  [[noreturn]] void refuse(std::string_view expected) const {
    fail("the NumPy header is damaged: expected {} at its character {}", expected, at_);
  }

  std::string_view text_;
  size_t at_ = 0;
};

void read_type(Literals& literals, NpyHeader& header) {
  constexpr std::pair<std::string_view, DType> kTypes[] = {
      {"u1", DType::kUint8},   {"u2", DType::kUint16},  {"u4", DType::kUint32},
      {"u8", DType::kUint64},  {"i1", DType::kInt8},    {"i2", DType::kInt16},
      {"i4", DType::kInt32},   {"i8", DType::kInt64},   {"f2", DType::kFloat16},
      {"f4", DType::kFloat32}, {"f8", DType::kFloat64}, {"b1", DType::kBool},
  };
  constexpr char kOtherOrder = std::endian::native == std::endian::little ? '>' : '<';

  require(!literals.take("["), "structured types are not supported; save each field by itself");
  const std::string_view name = literals.string();
  const std::string_view code = name.substr(name.find_first_of("<>|=") == 0 ? 1 : 0);
  for (const auto& [known, dtype] : kTypes) {
    if (code != known) continue;
    header.dtype = dtype;
    header.is_swapped = name[0] == kOtherOrder && size_of(dtype) > 1;
    return;
  }
  fail("type `{}` is not supported: only booleans, integers and floats of up to 64 bits are",
       name.substr(0, 20));
}

template <class Word, class Change>
void change_each(const View& elements, Change change) {
  for (Word& word : std::span(elements.as<Word>(), elements.shape.volume())) word = change(word);
}

}  // namespace

Shape NpyHeader::stored_shape() const {
  Shape stored;
  for (int axis = 0; axis < shape.rank(); axis++) stored.push_back(shape[stored_axis(axis)]);
  return stored;
}

size_t npy_header_size(std::string_view start) {
  require(!start.empty(), "the file is empty");
  require(!start.starts_with("PK"), "this is a zip archive, such as .npz, and not a .npy file");
  require(kMagic.starts_with(start.substr(0, kMagic.size())), "this is not a .npy file");
  require(start.size() >= kLengthOffset + 4, "the file is cut short inside its header");
  const int major = static_cast<uint8_t>(start[kMagic.size()]);
  const int minor = static_cast<uint8_t>(start[kMagic.size() + 1]);
  require(major >= 1 && major <= 3 && minor == 0, ".npy format {}.{} is not supported", major,
          minor);

  size_t length = 0;
  for (size_t i = text_offset(start); i-- > kLengthOffset;) {
    length = length << 8 | static_cast<uint8_t>(start[i]);
  }
  check_limit(Limit::kHeaderBytes, length, "the NumPy header");
  return text_offset(start) + length;
}

NpyHeader parse_npy_header(std::string_view start, size_t file_size) {
  NpyHeader header{.size = npy_header_size(start)};
  require(header.size <= start.size(), "the file is cut short inside its header");

  Literals literals(start.substr(0, header.size).substr(text_offset(start)));
  bool has_order = false, has_shape = false;
  literals.items("{", "}", [&] {
    const std::string_view key = literals.string();
    literals.expect(":");
    if (key == "descr") {
      read_type(literals, header);
    } else if (key == "fortran_order") {
      header.is_fortran = literals.boolean();
      has_order = true;
    } else {
      require(key == "shape", "the NumPy header has the unknown key '{}'", key.substr(0, 20));
      header.shape = literals.shape();
      has_shape = true;
    }
  });
  literals.expect_end();
  require(header.dtype != DType::kNone && has_order && has_shape,
          "the NumPy header lacks one of 'descr', 'fortran_order' and 'shape'");

  const size_t needed = checked_bytes(header.shape, header.dtype);
  require(needed <= file_size - header.size,
          "the file is cut short: it has {} bytes of data, and shape {} of {} needs {}",
          file_size - header.size, header.shape, header.dtype, needed);
  return header;
}

void make_native(const NpyHeader& header, const View& elements) {
  if (!header.is_swapped && header.dtype != DType::kBool) return;
  switch (size_of(header.dtype)) {
    // To NumPy any byte but 0 is true, while C++ allows only 1.
    case 1: return change_each<uint8_t>(elements, [](uint8_t byte) { return byte != 0; });
    case 2: return change_each<uint16_t>(elements, [](auto x) { return __builtin_bswap16(x); });
    case 4: return change_each<uint32_t>(elements, [](auto x) { return __builtin_bswap32(x); });
    default: return change_each<uint64_t>(elements, [](auto x) { return __builtin_bswap64(x); });
  }
}

}  // namespace headrace::io
