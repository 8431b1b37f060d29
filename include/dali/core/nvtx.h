// Named ranges for profilers. They record something only if NVTX's header is on the include path.
#pragma once

#include <string>

#include "dali/core/common.h"

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#endif

namespace dali {
inline namespace HEADRACE_HEADERS {

struct RangeBase {
  static constexpr uint32_t kRed = 0xFF0000, kGreen = 0x00FF00, kBlue = 0x0000FF,
                            kYellow = 0xFFFF00, kOrange = 0xFF8000, kMagenta = 0xFF00FF,
                            kViolet = 0x8000FF, kCyan = 0x00FFFF, kRed1 = 0xC00000,
                            kGreen1 = 0x00C000, kBlue1 = 0x0000C0, knvGreen = 0x80C000;
};

class TimeRange : public RangeBase {
 public:
  explicit TimeRange([[maybe_unused]] const std::string& name,
                     [[maybe_unused]] uint32_t rgb = kBlue) {
#ifdef NVTX_VERSION
    nvtxEventAttributes_t event{};
    event.version = NVTX_VERSION;
    event.size = sizeof event;
    event.colorType = NVTX_COLOR_ARGB;
    event.color = 0xFF000000 | rgb;
    event.messageType = NVTX_MESSAGE_TYPE_ASCII;
    event.message.ascii = name.c_str();
    nvtxRangePushEx(&event);
#endif
  }
  ~TimeRange() { stop(); }
  DISABLE_COPY_MOVE_ASSIGN(TimeRange);

  void stop() {
#ifdef NVTX_VERSION
    if (is_open_) nvtxRangePop();
#endif
    is_open_ = false;
  }

 private:
  bool is_open_ = true;
};

using DomainTimeRange = TimeRange;

}  // namespace HEADRACE_HEADERS
}  // namespace dali
