// Text files with a video, its label and perhaps a part of it on each line.
#pragma once

#include <string>
#include <vector>

#include "io/datasets/labelled_files.h"

namespace headrace::io {

struct VideoList {
  // In seconds or frames. A negative value, and an `end` of 0, count from the video's end.
  struct Part {
    double start = 0, end = 0;
  };

  LabelledFiles files;
  std::vector<Part> parts;  // for each file; empty if all are whole
};

// A line is `path label [start [end]]`. Throws, with the line and the cause, on anything else.
VideoList read_video_list(const std::string& path);

}  // namespace headrace::io
