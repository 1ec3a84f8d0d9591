#include "opkit/compile/builder.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <ctime>
#include <thread>

#include <gmock/gmock.h>

#include "opkit/compile/process.h"
#include "scratch.h"
#include "shapewright/error.h"

namespace shapewright::opkit {
namespace {

namespace fs = std::filesystem;

class Building : public testing::Test {
 protected:
  // The program's exit status, and how many files a new process compiles to get it.
  std::pair<int, int> build_and_run(const Words& flags = {}) const {
    Builder builder(nullptr);
    const Product product = builder.make({.arguments = flags + Words{source}});
    EXPECT_TRUE(product.ok()) << product.log;
    return {run_program({product.path}).ending.status, builder.files_compiled()};
  }

  Scratch scratch;
  Setting cache{"SHAPEWRIGHT_CACHE", scratch.path("cache")};
  std::string header = scratch.write("a b.h", "#define ANSWER 1\n");
  std::string source =
      scratch.write("main.cc", "#include \"a b.h\"\nint main() { return ANSWER; }");
};

TEST_F(Building, GoesByContentsAndNotByTimes) {
  EXPECT_EQ(build_and_run(), std::pair(1, 1));
  scratch.write("a b.h", "#define ANSWER 1\n");
  EXPECT_EQ(build_and_run(), std::pair(1, 0));

  const fs::file_time_type before = fs::last_write_time(header);
  scratch.write("a b.h", "#define ANSWER 2\n");
  fs::last_write_time(header, before);
  EXPECT_EQ(build_and_run(), std::pair(2, 1));
  EXPECT_EQ(build_and_run({"-O1"}), std::pair(2, 1));
}

TEST_F(Building, MendsADamagedCache) {
  build_and_run();
  for (const char* extension : {".record", ""}) {
    for (const auto& entry : fs::directory_iterator(Cache().folder())) {
      if (entry.path().extension() == extension) fs::resize_file(entry.path(), 20);
    }
    EXPECT_EQ(build_and_run(), std::pair(1, 1)) << extension;
  }
}

TEST_F(Building, NoticesAnEditMadeWhileTheCompilerRan) {
  scratch.write("compiler", R"(#!/bin/sh
c++ "$@" || exit
[ "$1" = --version ] || { sleep 0.05; echo '#define ANSWER 2' > "${0%/*}/a b.h"; }
)");
  fs::permissions(scratch.path("compiler"), fs::perms::owner_all);
  const Setting compiler("CXX", scratch.path("compiler"));
  EXPECT_EQ(build_and_run().first, 1);
  EXPECT_EQ(build_and_run().first, 2);
}

TEST_F(Building, RacingBuildersCompileOnce) {
  std::array<std::pair<int, int>, 4> results;
  std::vector<std::thread> threads;
  for (auto& result : results) threads.emplace_back([&] { result = build_and_run(); });
  for (std::thread& thread : threads) thread.join();
  EXPECT_THAT(results, testing::UnorderedElementsAre(std::pair(1, 1), std::pair(1, 0),
                                                     std::pair(1, 0), std::pair(1, 0)));
}

TEST_F(Building, TakesACompilerOfSeveralWords) {
  scratch.write("a b.h");
  const Setting compiler("CXX", "c++  '-DANSWER=3 + 4'");
  EXPECT_EQ(build_and_run().first, 7);
}

TEST_F(Building, PrunesOnlyItsOwnOldFiles) {
  const auto aged = [&](const std::string& name, std::time_t days) {
    const timespec then{.tv_sec = std::time(nullptr) - (days * 24 * 3600)};
    std::string path = scratch.write("cache/" + name);
    ::utimensat(AT_FDCWD, path.c_str(), std::array{then, then}.data(), 0);
    return path;
  };
  const std::string old = aged("compiled-operators/old.o", 20);
  const std::string abandoned = aged("compiled-operators/killed.tmp", 2);
  const std::string recent = aged("compiled-operators/recent.o", 2);
  const std::string used = aged("compiled-operators/used.o", 20);
  const std::string foreign = aged("notes.txt", 400);
  mark_used(used);
  const Cache pruned;
  EXPECT_FALSE(fs::exists(old) || fs::exists(abandoned));
  EXPECT_TRUE(fs::exists(recent) && fs::exists(used) && fs::exists(foreign));
}

TEST(CacheFolder, IsTheFirstThatCanBeWritten) {
  const Scratch scratch;
  const std::string file = scratch.write("file");
  const Setting temporary("TMPDIR", scratch.path());
  const auto folder = [](const std::string& own, const std::string& xdg, const std::string& home) {
    const Setting first("SHAPEWRIGHT_CACHE", own);
    const Setting second("XDG_CACHE_HOME", xdg);
    const Setting third("HOME", home);
    return fs::path(Cache().folder()).parent_path();
  };
  EXPECT_EQ(folder(scratch.path("a"), scratch.path("b"), scratch.path("c")), scratch.path("a"));
  EXPECT_EQ(folder("", scratch.path("b"), scratch.path("c")), scratch.path("b/shapewright"));
  EXPECT_EQ(folder("", file, scratch.path("c")), scratch.path("c/.cache/shapewright"));
  EXPECT_THROW(folder(file, "", ""), FileError);

  const fs::path last_resort = folder("", "", file);
  EXPECT_EQ(last_resort.parent_path(), scratch.path());
  EXPECT_EQ(fs::status(last_resort).permissions(), fs::perms::owner_all);
  fs::permissions(last_resort, fs::perms::all);
  EXPECT_NE(folder("", "", file), last_resort);
}

}  // namespace
}  // namespace shapewright::opkit
