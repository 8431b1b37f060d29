// decoders.text: strings from bytes in UTF-8.
#include "io/formats/text.h"

#include "op/op.h"

namespace headrace {
namespace {

struct DecodeText {
  bool strip = false;

  static void describe(Schema<DecodeText>& s) {
    s.doc(
        "Checks that bytes are UTF-8, drops a byte order mark, and marks the rest as text, which "
        "Python gets as `str`. DALI has no such operator.\n\n"
        "Anything else, such as Latin-1, UTF-16 or a zero byte, makes the sample bad.");
    s.schema().is_decoder = true;
    s.input("encoded", "The bytes of one string, such as a caption or a file's name.");
    s.types([](Types& t) {
      const EdgeType& input = t.input(0);
      check(input.dtype.value_or(DType::kUint8), input.rank.value_or(1));
      t.output(0) = EdgeType::text();
    });
    s.arg(&DecodeText::strip, "strip", false,
          "Also drops spaces, tabs and line ends from both ends of the text.");
  }

  static void check(DType dtype, int rank) {
    require(dtype == DType::kUint8 && rank == 1,
            "the input must be bytes, as 1-D uint8, and is {}-D {}", rank, dtype);
  }

  void run(Sample& sample) const {
    const Tensor& input = sample.input(0);
    check(input.dtype, input.rank());
    std::string_view text = io::checked_utf8({input.as<const char>(), input.bytes()});
    if (strip) text = io::trim_start(io::trim_end(text));
    text.copy(sample.allocate_output(0, {std::ssize(text)}, DType::kUint8).as<char>(), text.size());
    sample.output(0).is_text = true;
  }
};

const auto registered = register_op<DecodeText>("decoders__Text");

}  // namespace
}  // namespace headrace
