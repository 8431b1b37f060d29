// decoders.json: one field of a JSON document.
#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <string>

#include "core/convert.h"
#include "io/formats/json_field.h"
#include "io/formats/text.h"
#include "op/op.h"
#include "op/string_list.h"

namespace headrace {
namespace {

struct DecodeJson {
  std::string field, missing;
  std::optional<DType> dtype;

  static void describe(Schema<DecodeJson>& s) {
    s.doc(
        "Gives one field of a JSON document: a string or a list of them as text, or with `dtype` "
        "a number or lists of numbers as an array. DALI has no such operator.");
    s.schema().is_decoder = true;
    s.input("encoded", "The document, as text or as bytes in UTF-8.");
    s.required(&DecodeJson::field, "field",
               "Keys and places in lists, joined by dots, as in \"size.width\" or \"captions.0\". "
               "An empty one is the whole document, such as the number in a .cls file.");
    s.arg(&DecodeJson::dtype, "dtype",
          "The type of the numbers, each of which must fit it. True and false are 1 and 0.");
    s.arg(&DecodeJson::missing, "missing", "error",
          "For a field that is absent or null, or an empty input: \"error\" makes the sample bad, "
          "and \"empty\" gives an empty string, NaN or 0.");
    s.init(&DecodeJson::init);
  }

  void init(const Node& /*node*/) const {
    require(missing == "error" || missing == "empty",
            "`missing` must be \"error\" or \"empty\", not \"{}\"", missing);
    require(!dtype || is_element_type(*dtype),
            "`dtype` is no type of numbers; for text, leave it out");
  }

  void run(Sample& sample) const {
    const Tensor& input = sample.input(0);
    require(input.dtype == DType::kUint8 && input.rank() == 1,
            "the input must be bytes, as 1-D uint8, and is {}-D {}", input.rank(), input.dtype);
    const std::string_view document(input.as<const char>(), input.bytes());
    const io::JsonField found =
        document.empty() ? io::JsonField() : io::find_json_field(document, field);
    require(missing == "empty" || std::ranges::count(found.values, io::Scalar()) == 0,
            "the field \"{}\" is absent or null; missing=\"empty\" lets that pass", field);
    if (!dtype) return give_texts(sample, found);
    const View& out = sample.allocate_output(0, found.shape, *dtype);
    visit_dtype(*dtype, [&]<class T>(T) {
      std::ranges::transform(found.values, out.as<T>(),
                             [&](const io::Scalar& value) { return number_of<T>(value); });
    });
  }

  void give_texts(Sample& sample, const io::JsonField& found) const {
    require(found.shape.rank() <= 1,
            "the field \"{}\" holds lists in a list; for numbers, give `dtype`", field);
    std::vector<std::string_view> texts;
    for (const io::Scalar& value : found.values) {
      const auto* text = std::get_if<std::string>(&value);
      require(text != nullptr || value.index() == 0,
              "the field \"{}\" holds a number, so it needs a `dtype`", field);
      texts.push_back(text != nullptr ? io::checked_utf8(*text) : "");
    }
    if (found.shape.rank() == 0) return give_text(sample, 0, texts[0]);
    give_strings(sample, 0, texts);
    sample.output(0).is_text = true;
  }

  template <class T>
  T number_of(const io::Scalar& value) const {
    require(!std::holds_alternative<std::string>(value),
            "the field \"{}\" holds a string, so it cannot have a `dtype`", field);
    if (const auto* whole = std::get_if<int64_t>(&value)) return checked<T>(*whole);
    if (const auto* real = std::get_if<double>(&value)) return checked<T>(*real);
    return convert<T>(std::is_integral_v<T> ? 0 : std::numeric_limits<double>::quiet_NaN());
  }

  template <class T, class Number>
  T checked(Number number) const {
    const T result = convert<T>(number);
    if constexpr (std::is_integral_v<T>) {
      require(static_cast<Number>(result) == number, "the field \"{}\" holds {}, which {} cannot",
              field, number, dtype.value_or(DType::kNone));
    }
    return result;
  }
};

const auto registered = register_op<DecodeJson>("decoders__Json");

}  // namespace
}  // namespace headrace
