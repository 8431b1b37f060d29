#include "codecs/ffmpeg/library.h"

#include <dlfcn.h>

#include <array>

#include "core/error.h"
#include "core/lazy_library.h"

namespace headrace::codecs::ffmpeg {
namespace {

// The layout of FFmpeg's structs changes with the major version, so no other will do.
constexpr const char* kAvformat = "libavformat.so." AV_STRINGIFY(LIBAVFORMAT_VERSION_MAJOR);
constexpr const char* kAvutil = "libavutil.so." AV_STRINGIFY(LIBAVUTIL_VERSION_MAJOR);
constexpr int kRelease = LIBAVFORMAT_VERSION_MAJOR - 54;

thread_local int quiet_scopes = 0;
thread_local int64_t logged_errors = 0;

void log_for_others(void* context, int level, const char* format, va_list values) {
  logged_errors += level <= AV_LOG_ERROR;
  if (quiet_scopes == 0) api().av_log_default_callback(context, level, format, values);
}

Functions load() {
  const bool is_in_use =
      !LazyLibrary::is_bundled() && dlopen(kAvutil, RTLD_LAZY | RTLD_NOLOAD) != nullptr;
  const LazyLibrary library({
      .need = fmt::format("this format needs the libraries of FFmpeg {}", kRelease),
      .bundled = "libheadrace_ffmpeg.so",
      .system = kAvformat,  // brings the other two
      .cure = fmt::format("install them with `apt install libavformat{}`, or with `conda install "
                          "-c conda-forge ffmpeg={}` and their folder in LD_LIBRARY_PATH",
                          LIBAVFORMAT_VERSION_MAJOR, kRelease),
  });
  Functions functions{};
#define HEADRACE_FIND(name) library.find(functions.name, #name);
  HEADRACE_FFMPEG_FUNCTIONS(HEADRACE_FIND)
#undef HEADRACE_FIND
  // The process has one callback, and it cannot be read. So the log belongs to whoever came first.
  if (!is_in_use) functions.av_log_set_callback(log_for_others);
  return functions;
}

}  // namespace

const Functions& api() {
  static const Functions functions = load();
  return functions;
}

std::string describe_library() {
  return fmt::format("FFmpeg {} ({}), on first use", kRelease,
                     LazyLibrary::is_bundled() ? "included" : kAvformat);
}

Quiet::Quiet() : errors_before_(logged_errors) { ++quiet_scopes; }
Quiet::~Quiet() { --quiet_scopes; }
bool Quiet::has_dropped_error() const { return logged_errors > errors_before_; }

const char* codec_name(AVCodecID codec) {
  const Quiet quiet;  // it logs those that it does not know
  return api().avcodec_get_name(codec);
}

void check(int result, const char* step) {
  if (result >= 0) return;
  std::array<char, AV_ERROR_MAX_STRING_SIZE> cause{};
  api().av_strerror(result, cause.data(), cause.size());
  require(result != AVERROR_PATCHWELCOME && result != AVERROR(ENOSYS),
          "the file has a feature that is not supported by FFmpeg {}, or is damaged: {}", kRelease,
          step);
  // ENOMEM is no exception: FFmpeg gives it for the absurd sizes in a damaged header.
  fail("the file is damaged or cut short: {} ({})", step, cause.data());
}

}  // namespace headrace::codecs::ffmpeg
