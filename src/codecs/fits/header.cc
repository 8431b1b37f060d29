#include "codecs/fits/header.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <string>
#include <vector>

#include "core/ascii.h"
#include "core/error.h"
#include "core/limits.h"
#include "core/rounding.h"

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
    const std::optional<int64_t> number = parse_number<int64_t>(without_plus(value));
    if (number && *number >= least && *number <= most) return *number;
    fail("the file is damaged: {} is \"{}\"", name, value);
  }
};

std::vector<Card> read_cards(std::span<const uint8_t> bytes) {
  std::vector<Card> cards;
  for (size_t at = 0; cards.empty() || cards.back().name != "END"; at += Card::kBytes) {
    require(at + Card::kBytes <= bytes.size(), "the file is cut short inside a header");
    check_limit(Limit::kHeaderBytes, at, "a header");
    cards.emplace_back(bytes.subspan(at, Card::kBytes));
    require(cards[0].name == "SIMPLE" || cards[0].name == "XTENSION",
            "the file has no further extension, or is damaged");
  }
  return cards;
}

// The first keywords have a fixed order.
int64_t integer_at(std::span<const Card> cards, size_t place, std::string_view name, int64_t least,
                   int64_t most) {
  require(place < cards.size() && cards[place].name == name,
          "the file is damaged: a header lacks {}", name);
  return cards[place].integer(least, most);
}

// In floating point, where a product cannot overflow.
double data_bytes(std::span<const Card> cards) {
  const bool has_groups = std::ranges::any_of(
      cards, [](const Card& card) { return card.name == "GROUPS" && card.value == "T"; });
  const int64_t bits = integer_at(cards, 1, "BITPIX", -64, 64);
  const int64_t rank = integer_at(cards, 2, "NAXIS", 0, 99);
  double values = rank > 0 ? 1 : 0, parameters = 0, groups = 1;
  for (int axis = 1; axis <= rank; axis++) {
    const int64_t extent = integer_at(cards, 2 + axis, fmt::format("NAXIS{}", axis), 0, INT64_MAX);
    if (axis > 1 || extent > 0 || !has_groups) values *= static_cast<double>(extent);
  }
  for (const Card& card : cards) {
    if (card.name == "PCOUNT")
      parameters = std::max<double>(parameters, card.integer(0, INT64_MAX));
    if (card.name == "GCOUNT") groups = std::max<double>(groups, card.integer(0, INT64_MAX));
  }
  return static_cast<double>(std::abs(bits)) / 8 * groups * (parameters + values);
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

void check_header(std::span<const uint8_t> bytes) {
  const std::vector<Card> cards = read_cards(bytes);
  const size_t header_bytes = round_up(cards.size() * Card::kBytes, kBlockBytes);
  const size_t found = bytes.size() - std::min(header_bytes, bytes.size());
  const double needed = data_bytes(cards);
  require(needed <= static_cast<double>(found),
          "the file is cut short: a header is followed by {} of its {:.0f} bytes", found, needed);

  if (cards[0].value.find("TABLE") != std::string::npos) {
    integer_at(cards, 4, "NAXIS2", 0, INT32_MAX);
    integer_at(cards, 7, "TFIELDS", 0, 999);
  }
  const auto is_tiled = [](const Card& card) { return card.name == "ZIMAGE"; };
  if (std::ranges::any_of(cards, is_tiled)) check_tiling(cards);
}

}  // namespace headrace::codecs::cfitsio
