#include "codecs/fits/header.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <string>
#include <vector>

#include "core/error.h"
#include "core/limits.h"

namespace headrace::codecs::cfitsio {
namespace {

struct Card {
  static constexpr size_t kBytes = 80;

  std::string name, value;  // in upper case, and without blanks around them or a comment

  explicit Card(std::span<const uint8_t> bytes) {
    std::string text(kBytes, ' ');
    std::ranges::transform(bytes, text.begin(), [](uint8_t c) { return std::toupper(c); });
    name = text.substr(0, text.find_first_of(" ="));
    const size_t start = text.find_first_not_of(' ', text.find('=') + 1);
    if (start != std::string::npos) value = text.substr(start, text.find('/', start) - start);
    value.erase(value.find_last_not_of(' ') + 1);
  }

  int64_t integer(int64_t least, int64_t most) const {
    int64_t number = 0;
    const char* end = value.data() + value.size();
    const auto parsed =
        std::from_chars(value.data() + (value.starts_with('+') ? 1 : 0), end, number);
    require(parsed.ec == std::errc() && parsed.ptr == end && number >= least && number <= most,
            "the file is damaged: {} is \"{}\"", name, value);
    return number;
  }
};

std::vector<Card> read_cards(std::span<const uint8_t> bytes) {
  std::vector<Card> cards;
  for (size_t at = 0; cards.empty() || cards.back().name != "END"; at += Card::kBytes) {
    require(at + Card::kBytes <= bytes.size(), "the file is cut short inside a header");
    check_limit(Limit::kHeaderBytes, at, "a header");
    cards.emplace_back(bytes.subspan(at, Card::kBytes));
    require(cards[0].name == "XTENSION", "the file has no further extension, or is damaged");
  }
  return cards;
}

// Its first keywords have a fixed order.
void check_table(std::span<const Card> cards) {
  constexpr int64_t kHuge = int64_t{1} << 48;
  constexpr std::pair<std::string_view, int64_t> kLargest[] = {
      {"BITPIX", 8},     {"NAXIS", 2},  {"NAXIS1", INT32_MAX}, {"NAXIS2", INT32_MAX},
      {"PCOUNT", kHuge}, {"GCOUNT", 1}, {"TFIELDS", 999}};
  for (const auto& [name, most] : kLargest) {
    cards = cards.subspan(1);  // END is the last, and has none of these names
    require(cards[0].name == name, "the file is damaged: a table's header lacks {}", name);
    cards[0].integer(0, most);
  }
}

void check_tiling(std::span<const Card> cards) {
  constexpr int64_t kLastDitherSeed = 10'000;
  const bool is_rice = std::ranges::any_of(cards, [](const Card& card) {
    return card.name == "ZCMPTYPE" && card.value.starts_with("'RICE");
  });
  int64_t pixels = 1;
  for (const Card& card : cards) {
    if (card.name.starts_with("ZNAXIS")) card.integer(1, INT32_MAX);
    if (card.name == "ZVAL1" && is_rice) card.integer(1, kMostInTile);
    if (card.name == "ZDITHER0") card.integer(0, kLastDitherSeed);
    if (card.name.starts_with("ZTILE")) pixels *= card.integer(1, INT32_MAX);
    require(pixels <= kMostInTile, "a tile has more than {} pixels", kMostInTile);
  }
}

}  // namespace

void check_extension_header(std::span<const uint8_t> bytes) {
  const std::vector<Card> cards = read_cards(bytes);
  if (cards[0].value.find("TABLE") != std::string::npos) check_table(cards);
  const auto is_tiled = [](const Card& card) { return card.name == "ZIMAGE"; };
  if (std::ranges::any_of(cards, is_tiled)) check_tiling(cards);
}

}  // namespace headrace::codecs::cfitsio
