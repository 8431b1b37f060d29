#include "io/datasets/speech_manifest.h"

#include "core/warning.h"
#include "io/formats/json.h"
#include "io/formats/lines.h"

namespace headrace::io {
namespace {

Utterance parse_utterance(json::Parser& parser, std::string_view text) {
  require(text.starts_with('{') && text.ends_with('}'), "each line must be one whole JSON object");
  Utterance utterance;
  bool has_text = false;
  std::string normalized;
  json::for_each_member(parser, text, [&](std::string_view key, json::Value& value) {
    if (key == "audio_filepath") {
      utterance.path = json::string(value);
    } else if (key == "text") {
      utterance.text = json::string(value);
      has_text = true;
    } else if (key == "text_filepath" || key == "normalized_text") {
      if (json::type_of(value) != json::Type::string) return;
      (key == "text_filepath" ? utterance.text_path : normalized) = json::string(value);
    } else if (key == "offset") {
      utterance.offset = json::number(value);
      require(utterance.offset >= 0, "{} is negative", utterance.offset);
    } else if (key == "duration") {
      // Tools write -1 for one that they do not know.
      if (const double seconds = json::number(value); seconds >= 0) utterance.duration = seconds;
    }
  });
  // In NeMo's order of preference.
  if (has_text) utterance.text_path.clear();
  if (!has_text && utterance.text_path.empty()) utterance.text = normalized;
  return utterance;
}

}  // namespace

void for_each_utterance(const std::string& manifest,
                        const std::function<void(const Utterance&)>& visit) {
  json::Parser parser;
  std::string padded;
  int64_t number = 0, unnamed = 0, first_unnamed = 0;
  for_each_line(manifest, [&](std::string_view line) {
    number++;
    const size_t begin = line.find_first_not_of(" \t");
    if (begin == std::string_view::npos) return;
    const size_t size = line.find_last_not_of(" \t") + 1 - begin;
    padded.assign(line.substr(begin, size)).append(simdjson::SIMDJSON_PADDING, ' ');
    const Utterance utterance = parse_utterance(parser, {padded.data(), size});
    if (!utterance.path.empty()) {
      visit(utterance);
    } else if (unnamed++ == 0) {
      first_unnamed = number;
    }
  });
  if (unnamed > 0) {
    warn(fmt::format("\"{}\": skipped {} line(s) with no \"audio_filepath\", such as line {}",
                     manifest, unnamed, first_unnamed));
  }
}

}  // namespace headrace::io
