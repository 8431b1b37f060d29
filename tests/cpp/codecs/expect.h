#pragma once

#include <gtest/gtest.h>

#include <string>
#include <string_view>

namespace headrace::codecs {

inline testing::AssertionResult mentions(const std::string& message, std::string_view words) {
  if (message.find(words) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << '"' << message << "\" lacks \"" << words << '"';
}

}  // namespace headrace::codecs
