// Whether this build can use a driver and a card. Each function says what is needed instead, or
// gives an empty text.
#pragma once

#include <string>

namespace headrace::gpu {

// `cuda` is the newest version that the driver runs, such as 12020 for 12.2.
std::string problem_with_driver(int cuda);

// `sm` is the card's compute capability, such as 75 for 7.5.
std::string problem_with_card(int sm);

}  // namespace headrace::gpu
