// NeMo's speech manifests: text files with a JSON object for an utterance on each line.
#pragma once

#include <functional>
#include <optional>
#include <string>

namespace headrace::io {

struct Utterance {
  std::string path, text;
  std::string text_path;           // of a file that holds the text, in place of that
  double offset = 0;               // in seconds
  std::optional<double> duration;  // by default up to the end of the file
};

// Blank lines are skipped, and so, with a warning, are objects that name no file. Throws, with the
// line and the cause, on anything else.
void for_each_utterance(const std::string& manifest,
                        const std::function<void(const Utterance&)>& visit);

}  // namespace headrace::io
