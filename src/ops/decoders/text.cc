// decoders.text: strings from bytes in UTF-8.
#include "io/formats/text.h"

#include "core/ascii.h"
#include "op/op.h"
#include "op/string_list.h"

namespace headrace {
namespace {

struct DecodeText {
  bool strip = false;
  PerSample<int64_t> index;

  static void describe(Schema<DecodeText>& s) {
    s.doc(
        "Checks that bytes are UTF-8, drops a byte order mark, and marks the rest as text, which "
        "Python gets as `str`. DALI has no such operator.\n\n"
        "Anything else, such as Latin-1, UTF-16 or a zero byte, makes the sample bad.");
    s.schema().is_decoder = true;
    s.input("encoded",
            "The bytes of one string, such as a caption or a file's name. Or those of a list of "
            "strings, as rows that are padded with zeros, which Python gets as a list of `str`.");
    s.types([](Types& t) {
      const EdgeType& input = t.input(0);
      check(input.dtype.value_or(DType::kUint8), input.rank.value_or(1));
      t.output(0) = EdgeType::text();
      if (input.rank != 1) t.output(0).rank.reset();
    });
    s.arg(&DecodeText::strip, "strip", false,
          "Also drops spaces, tabs and line ends from both ends of the text.");
    s.arg(&DecodeText::index, "index",
          "Gives only this string of a list. It counts on from the start after the last, so a "
          "large random number chooses any.");
  }

  static void check(DType dtype, int rank) {
    require(dtype == DType::kUint8 && (rank == 1 || rank == 2),
            "the input must be bytes, as 1-D uint8 or 2-D for a list, and is {}-D {}", rank, dtype);
  }

  std::string_view text_of(std::string_view bytes) const {
    const std::string_view text = io::checked_utf8(bytes);
    return strip ? trim(text) : text;
  }

  void run(Sample& sample) const {
    const Tensor& input = sample.input(0);
    check(input.dtype, input.rank());
    const int64_t count = input.shape[0];
    if (input.rank() == 1) {
      require(!index.given(), "`index` chooses from a list of strings, but the input is only one");
      return give_text(sample, 0, text_of({input.as<const char>(), input.bytes()}));
    }
    if (index.given()) {
      require(count > 0, "the list of strings is empty, so `index` cannot choose from it");
      return give_text(sample, 0,
                       text_of(string_in(input, (index(sample) % count + count) % count)));
    }
    std::vector<std::string_view> texts(count);
    for (int64_t row = 0; row < count; row++) texts[row] = text_of(string_in(input, row));
    give_strings(sample, 0, texts);
    sample.output(0).is_text = true;
  }
};

const auto registered = register_op<DecodeText>("decoders__Text");

}  // namespace
}  // namespace headrace
