// What Python cannot reach or time. The file reader's own tests cover lists and folders.
#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "core/error.h"
#include "core/random.h"
#include "io/datasets/labelled_files.h"
#include "io/formats/lines.h"
#include "io/fs/file_system.h"

namespace headrace::io {
namespace {

class IoTest : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove(path); }
  void write(const std::string& text) const { std::ofstream(path, std::ios::binary) << text; }

  std::vector<std::string> read_lines() const {
    std::vector<std::string> lines;
    for_each_line(path, [&](std::string_view line) { lines.emplace_back(line); });
    return lines;
  }

  const std::string path = fmt::format("{}headrace_io_{}", testing::TempDir(), getpid());
};

TEST_F(IoTest, AFileThatShrinksIsAnErrorThatNamesIt) {
  write("0123456789");
  const auto file = open_file(path);
  write("0123");
  std::string bytes(file->size(), ' ');
  try {
    file->read(0, bytes);
    FAIL() << "read " << bytes;
  } catch (const Error& error) {
    EXPECT_NE(std::string(error.what()).find(path), std::string::npos);
  }
}

TEST_F(IoTest, AWindowDoesNotServeWhatItFailedToRead) {
  write("0123456789");
  const auto file = open_file(path);
  ReadWindow window(*file);
  write("0123");
  EXPECT_THROW(window.view({2, 6}), Error);
  EXPECT_THROW(window.view({2, 6}), Error);
  write("0123456789");
  EXPECT_EQ(window.view({2, 6}), "234567");
}

// Lines this short put every kind of line end across the boundaries of chunks.
TEST_F(IoTest, LinesSurviveChunkBoundaries) {
  const char* const ends[] = {"\n", "\r\n", "\r"};
  for (int seed = 0; seed < 8; seed++) {
    Random random(seed, 0);
    std::vector<std::string> lines(200'000);
    std::string text;
    for (std::string& line : lines) {
      line = std::to_string(random.below(30));
      text.append(line).append(ends[random.below(3)]);
    }
    write(text);
    ASSERT_TRUE(read_lines() == lines) << "seed " << seed;
  }
}

TEST_F(IoTest, AnEndlessLineIsAnError) {
  write(std::string(1 << 20, 'x'));
  EXPECT_THROW(read_lines(), Error);
}

TEST(LabelledFiles, KeepsEntriesAcrossBlocks) {
  LabelledFiles files;
  for (int i = 0; i < 10'000; i++) files.add(std::to_string(i * i), -i);
  ASSERT_EQ(files.size(), 10'000);
  for (int i = 0; i < 10'000; i++) {
    ASSERT_EQ(files.name(i), std::to_string(i * i));
    ASSERT_EQ(files.label(i), -i);
  }
}

uint64_t fingerprint(std::initializer_list<std::pair<const char*, int>> entries) {
  LabelledFiles files;
  for (const auto& [name, label] : entries) files.add(name, label);
  return files.fingerprint();
}

TEST(LabelledFiles, FingerprintIsAsInEveryRelease) {
  EXPECT_EQ(fingerprint({{"cat/a.jpg", 0}, {"dog/a long name.jpg", -1}}), 0x25edd65dd9100fa9);
}

TEST(LabelledFiles, FingerprintCoversNamesLabelsAndOrderButNotThePlace) {
  const uint64_t original = fingerprint({{"ab", 0}, {"ac", 1}});
  EXPECT_EQ(fingerprint({{"/data/set/ab", 0}, {"/data/set/ac", 1}}), original);
  EXPECT_NE(fingerprint({{"xb", 0}, {"xc", 1}}), original);
  EXPECT_NE(fingerprint({{"ab", 1}, {"ac", 0}}), original);
  EXPECT_NE(fingerprint({{"ac", 1}, {"ab", 0}}), original);
  EXPECT_NE(fingerprint({{"a", 0}, {"bac", 1}}), original);
  EXPECT_NE(fingerprint({{"ab", 0}}), original);
}

}  // namespace
}  // namespace headrace::io
