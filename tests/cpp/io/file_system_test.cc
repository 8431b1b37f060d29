#include "io/fs/file_system.h"

#include <gtest/gtest.h>

#include "io/fs/local.h"
#include "pipeline_builder.h"

namespace headrace::io {
namespace {

using Strings = std::vector<std::string>;

// Serves tests/data under paths that the operating system cannot open.
class TestData final : public FileSystem {
 public:
  std::unique_ptr<File> open(const std::string& path) const override {
    return local_file_system().open(translate(path));
  }
  std::vector<Entry> list(const std::string& folder, const NameTest& wanted) const override {
    return local_file_system().list(translate(folder), wanted);
  }
  std::optional<EntryKind> stat(const std::string& path) const override {
    return local_file_system().stat(translate(path));
  }

 private:
  static std::string translate(const std::string& path) {
    return HEADRACE_TEST_DATA + path.substr(path.find("://") + 2);
  }
};

struct FileSystemTest : testing::Test {
  using Arguments = PipelineBuilder::Arguments;
  using MakeArguments = std::function<Arguments(const std::string& root)>;

  static void SetUpTestSuite() { register_file_system("data", std::make_unique<TestData>()); }

  // The size of the data set and, if `loads`, the bytes of its first batch.
  static std::pair<int64_t, std::string> read(const char* schema, Arguments arguments, bool loads) {
    PipelineBuilder b;
    Pipeline pipeline(b.with_outputs({b.add(schema, "reader", {}, std::move(arguments))}));
    std::string bytes;
    if (loads) {
      const Outputs outputs = run(pipeline);
      for (const Tensor& sample : outputs.lists[0].samples) {
        bytes.append(sample.as<char>(), sample.bytes());
      }
    }
    return {pipeline.data_set().size, bytes};
  }

  static void expect_as_local(const char* schema, bool loads, const MakeArguments& make) {
    EXPECT_EQ(read(schema, make("data://"), loads),
              read(schema, make(HEADRACE_TEST_DATA "/"), loads))
        << schema;
  }
};

TEST_F(FileSystemTest, ServesFoldersAndLists) {
  expect_as_local("readers__File", true, [](const std::string& root) {
    return Arguments{{"file_root", root}, {"file_filters", Strings{"*"}}};
  });
  expect_as_local("readers__File", false, [](const std::string& root) {
    return Arguments{{"file_list", root + "file_list/list.txt"}};
  });
  expect_as_local("readers__Numpy", true, [](const std::string& root) {
    return Arguments{{"file_root", root + "npy"}, {"file_filter", std::string("fortran.npy")}};
  });
}

TEST_F(FileSystemTest, ServesShardsAndTheirIndexes) {
  expect_as_local("readers__Webdataset", true, [](const std::string& root) {
    return Arguments{{"paths", Strings{root + "index/shard.tar"}},
                     {"index_paths", Strings{root + "index/shard.idx"}},
                     {"ext", Strings{"bin"}}};
  });
  expect_as_local("readers__TFRecord", true, [](const std::string& root) {
    return Arguments{{"path", Strings{root + "index/records.tfrecord"}},
                     {"index_path", Strings{root + "index/records.idx"}},
                     {"features", Strings{"string;fixed;;"}},
                     {"feature_names", Strings{"bin"}}};
  });
}

TEST_F(FileSystemTest, TellsADatabasesFolderFromItsFile) {
  const Arguments arguments{{"path", Strings{"data://lmdb"}}};
  EXPECT_TRUE(fails_with("lmdb/data.mdb", [&] { read("readers__Caffe", arguments, false); }));
}

TEST_F(FileSystemTest, ServesAnnotations) {
  expect_as_local("readers__COCO", false, [](const std::string& root) {
    return Arguments{{"file_root", root}, {"annotations_file", root + "coco/small.json"}};
  });
  expect_as_local("readers__COCO", false, [](const std::string& root) {
    return Arguments{{"file_root", root}, {"preprocessed_annotations", root + "coco_preprocessed"}};
  });
  expect_as_local("readers__NemoAsr", false, [](const std::string& root) {
    return Arguments{{"manifest_filepaths", Strings{root + "manifest/manifest.jsonl"}}};
  });
}

TEST_F(FileSystemTest, ASchemeHasOneFileSystem) {
  EXPECT_TRUE(fails_with("data:// has a file system already",
                         [] { register_file_system("data", std::make_unique<TestData>()); }));
  EXPECT_TRUE(fails_with("this scheme is not built in", [] { open_file("other://a"); }));
}

}  // namespace
}  // namespace headrace::io
