// A condition on a sample's values, such as "width >= 256 and language in ('en', 'de')".
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/formats/scalar.h"

namespace headrace::io {

class Filter {
 public:
  // An empty text accepts everything.
  explicit Filter(std::string_view text = "");

  bool empty() const { return terms_.empty(); }
  const std::vector<std::string>& names() const { return names_; }

  // With a value for each of `names`. Throws if one is text where a number is meant, or the
  // reverse.
  bool accepts(std::span<const Scalar> values) const;

 private:
  class Parser;

  enum Outcome { kLess = 1, kEqual = 2, kGreater = 4 };

  struct Term {
    enum { kAny, kAll, kNot, kComparison } kind;
    std::vector<size_t> parts;
    size_t name = 0;
    int outcomes = 0;  // those for which the comparison holds
    Scalar constant;
  };

  bool holds(const Term& term, std::span<const Scalar> values) const;
  bool compare(const Term& term, const Scalar& value) const;

  std::vector<Term> terms_;  // the last is the whole
  std::vector<std::string> names_;
};

}  // namespace headrace::io
