// A speech manifest is either refused, or gives utterances that can be looked up.
#include "io/datasets/speech_manifest.h"
#include "memory_file.h"

using namespace headrace;

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  return parse_as_file(data, size, [](const std::string& path) {
    io::for_each_utterance(path, [](const io::Utterance& utterance) {
      if (utterance.path.empty() || utterance.offset < 0) std::abort();
      if (utterance.duration.value_or(0) < 0) std::abort();
    });
  });
}
