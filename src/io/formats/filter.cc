#include "io/formats/filter.h"

#include <algorithm>
#include <cmath>
#include <compare>
#include <utility>

#include "core/ascii.h"
#include "core/error.h"
#include "core/limits.h"
#include "io/formats/text.h"

namespace headrace::io {
namespace {

bool is_word_letter(char letter) {
  return !is_blank(letter) && std::string_view("()[],=!<>'\"`&|").find(letter) == std::string::npos;
}

bool is_null(const Scalar& value) {
  const double* real = std::get_if<double>(&value);
  return value.index() == 0 || (real != nullptr && std::isnan(*real));
}

double as_real(const Scalar& number) {
  const int64_t* whole = std::get_if<int64_t>(&number);
  return whole != nullptr ? static_cast<double>(*whole) : std::get<double>(number);
}

}  // namespace

class Filter::Parser {
 public:
  Parser(Filter& filter, std::string_view text) : filter_(filter), rest_(trim_start(text)) {}

  void parse() {
    if (rest_.empty()) return;
    any();
    if (!rest_.empty()) expected("`and`, `or` or the end");
  }

 private:
  size_t add(Term term) {
    filter_.terms_.push_back(std::move(term));
    return filter_.terms_.size() - 1;
  }

  size_t any() {
    Term term{Term::kAny, {all()}};
    while (take_word("or")) term.parts.push_back(all());
    return add(std::move(term));
  }

  size_t all() {
    Term term{Term::kAll, {single()}};
    while (take_word("and")) term.parts.push_back(single());
    return add(std::move(term));
  }

  size_t single() {
    check_limit(Limit::kNesting, ++depth_, "`filter`");
    size_t term = 0;
    if (take_word("not")) {
      term = add({Term::kNot, {single()}});
    } else if (take("(")) {
      term = any();
      if (!take(")")) expected("`)`");
    } else {
      term = comparison();
    }
    depth_--;
    return term;
  }

  size_t comparison() {
    static constexpr std::pair<std::string_view, int> kSigns[] = {
        {"==", kEqual}, {"!=", kLess | kGreater}, {"<=", kLess | kEqual}, {">=", kGreater | kEqual},
        {"<", kLess},   {">", kGreater}};
    const size_t subject = name();
    for (const auto& [sign, outcomes] : kSigns) {
      if (take(sign)) return add({Term::kComparison, {}, subject, outcomes, constant()});
    }
    const bool is_negated = take_word("not");
    if (!take_word("in")) expected("==, !=, <, <=, >, >= or `in`");
    const char* closing = take("(") ? ")" : take("[") ? "]" : nullptr;
    if (closing == nullptr) expected("a list in parentheses");
    Term term{is_negated ? Term::kAll : Term::kAny};
    while (!take(closing)) {
      const int outcomes = is_negated ? kLess | kGreater : kEqual;
      term.parts.push_back(add({Term::kComparison, {}, subject, outcomes, constant()}));
      if (!take(",") && !rest_.starts_with(closing)) expected("a comma or the list's end");
    }
    return add(std::move(term));
  }

  size_t name() {
    const bool is_quoted = rest_.starts_with('`');
    if (!is_quoted && next_word().empty()) expected("a name");
    const std::string found = is_quoted ? quoted() : std::string(next_word());
    if (!is_quoted) take(found);
    std::vector<std::string>& names = filter_.names_;
    if (std::ranges::count(names, found) == 0) names.push_back(found);
    return std::ranges::find(names, found) - names.begin();
  }

  Scalar constant() {
    if (rest_.starts_with('\'') || rest_.starts_with('"')) return quoted();
    if (take_word("null") || take_word("None")) return {};
    if (take_word("true") || take_word("True")) return int64_t{1};
    if (take_word("false") || take_word("False")) return int64_t{0};
    const std::string_view word = next_word();
    if (const auto whole = parse_number<int64_t>(word); whole && take(word)) return *whole;
    if (const auto real = parse_number<double>(word); real && take(word)) return *real;
    expected("a number, a string in quotes, true, false or null");
  }

  // A backslash takes the next letter as it is.
  std::string quoted() {
    std::string text;
    for (size_t i = 1; i < rest_.size(); i++) {
      if (rest_[i] == rest_[0]) {
        take(rest_.substr(0, i + 1));
        return text;
      }
      if (rest_[i] == '\\' && i + 1 < rest_.size()) i++;
      text += rest_[i];
    }
    expected("a closing quote");
  }

  std::string_view next_word() const {
    return {rest_.begin(), std::ranges::find_if_not(rest_, is_word_letter)};
  }
  bool take_word(std::string_view word) { return next_word() == word && take(word); }

  bool take(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_ = trim_start(rest_.substr(text.size()));
    return true;
  }

  [[noreturn]] void expected(std::string_view what) const {
    fail(ErrorKind::kValue, "`filter`: expected {} at {}", what,
         rest_.empty() ? "its end" : excerpt(rest_));
  }

  Filter& filter_;
  std::string_view rest_;
  uint64_t depth_ = 0;
};

Filter::Filter(std::string_view text) { Parser(*this, text).parse(); }

bool Filter::accepts(std::span<const Scalar> values) const {
  return empty() || holds(terms_.back(), values);
}

bool Filter::holds(const Term& term, std::span<const Scalar> values) const {
  const auto part_holds = [&](size_t part) { return holds(terms_[part], values); };
  switch (term.kind) {
    case Term::kAny: return std::ranges::any_of(term.parts, part_holds);
    case Term::kAll: return std::ranges::all_of(term.parts, part_holds);
    case Term::kNot: return !part_holds(term.parts[0]);
    default: return compare(term, values[term.name]);
  }
}

// As in SQL, a null value passes no comparison with anything else.
bool Filter::compare(const Term& term, const Scalar& value) const {
  if (is_null(term.constant)) return term.outcomes == (is_null(value) ? kEqual : kLess | kGreater);
  if (is_null(value)) return false;
  const bool is_text = std::holds_alternative<std::string>(value);
  if (is_text != std::holds_alternative<std::string>(term.constant)) {
    fail(ErrorKind::kValue, "`filter` compares \"{}\" with {}, but it is {}", names_[term.name],
         is_text ? "a number" : "text", is_text ? "text" : "a number");
  }
  const std::partial_ordering order = value.index() == term.constant.index()
                                          ? value <=> term.constant
                                          : as_real(value) <=> as_real(term.constant);
  const Outcome outcome = std::is_lt(order) ? kLess : std::is_gt(order) ? kGreater : kEqual;
  return (term.outcomes & outcome) != 0;
}

}  // namespace headrace::io
