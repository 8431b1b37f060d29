#include "io/datasets/video_list.h"

#include <cmath>
#include <optional>

#include "core/ascii.h"
#include "core/warning.h"
#include "io/formats/index_text.h"
#include "io/formats/text.h"

namespace headrace::io {
namespace {

template <class T>
T take_video_field(Words& words, const char* what) {
  const std::string_view word = words.next();
  const std::optional<T> value = parse_number<T>(word);
  require(value && std::isfinite(*value),
          "{} is no {}; each line must be `path label [start [end]]`, with blanks between these "
          "and none in the path",
          excerpt(word), what);
  return value.value_or(0);
}

}  // namespace

VideoList read_video_list(const std::string& path) {
  VideoList list;
  int64_t empty_parts = 0;
  for_each_line(path, [&](std::string_view line) {
    Words words(line);
    if (words.empty()) return;
    const std::string_view name = words.next();
    const auto label = take_video_field<int32_t>(words, "label");
    VideoList::Part part;
    if (!words.empty()) part.start = take_video_field<double>(words, "start");
    const bool has_end = !words.empty();
    if (has_end) part.end = take_video_field<double>(words, "end");
    words.expect_end();
    if (has_end && part.start == part.end) {
      empty_parts++;
      return;
    }
    list.files.add(name, label);
    list.parts.push_back(part);
  });
  if (empty_parts > 0) {
    warn(fmt::format("\"{}\": left out {} line(s) that end where they start", path, empty_parts));
  }
  require(list.files.size() > 0, "the file list \"{}\" has no entries", path);
  return list;
}

}  // namespace headrace::io
