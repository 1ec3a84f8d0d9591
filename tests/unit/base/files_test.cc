#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <filesystem>

#include <gmock/gmock.h>

#include "base/atomic_file.h"
#include "base/descriptor.h"
#include "base/mapped_file.h"
#include "base/scratch_folder.h"
#include "shapewright/error.h"

namespace shapewright {
namespace {

namespace fs = std::filesystem;
using test::ScratchFolder;
using testing::HasSubstr;
using testing::ThrowsMessage;

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    EXPECT_EQ(::pipe(ends.data()), 0);
    reader = Descriptor(ends[0]);
    writer = Descriptor(ends[1]);
  }
  Descriptor reader;
  Descriptor writer;
};

std::string path_of(const Descriptor& file) { return "/dev/fd/" + std::to_string(file.number()); }

void write_file(const std::string& path, std::string_view bytes) {
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
}

TEST(MappedFile, BytesStayReadableAfterThePagesAreReleased) {
  const ScratchFolder folder;
  const std::string bytes = std::string(100'000, 'a') + "end";
  for (const MappedFile& file :
       {MappedFile::open(folder.write("file", bytes)), MappedFile::from_bytes(bytes)}) {
    EXPECT_EQ(file.bytes(), bytes);
    file.release_pages();
    EXPECT_EQ(file.bytes(), bytes);
  }
}

TEST(MappedFile, AnEmptyFileHasNoBytes) {
  const ScratchFolder folder;
  EXPECT_EQ(MappedFile::open(folder.write("empty", "")).bytes(), "");
}

TEST(MappedFile, SaysWhyAPathCannotBeRead) {
  const ScratchFolder folder;
  EXPECT_THAT([&] { MappedFile::open(folder.path("gone")); },
              ThrowsMessage<FileError>(HasSubstr("gone\": no such file")));
  EXPECT_THAT([&] { MappedFile::open(folder.path()); },
              ThrowsMessage<FileError>(HasSubstr("directory")));
  EXPECT_THAT([] { MappedFile::open("/dev/zero"); }, ThrowsMessage<FileError>(HasSubstr("device")));
}

TEST(Files, APipeIsWrittenAndReadInPlace) {
  Pipe pipe;
  write_file(path_of(pipe.writer), "through");
  pipe.writer = Descriptor();
  EXPECT_EQ(MappedFile::open(path_of(pipe.reader)).bytes(), "through");
}

TEST(AtomicFile, KeepsSmallAndLargeWritesInOrder) {
  const ScratchFolder folder;
  AtomicFile file(folder.path("out"));
  std::string expected;
  for (const std::size_t size : {3, 70'000, 0, 40'000, 40'000, 1}) {
    const std::string piece(size, static_cast<char>('a' + expected.size() % 26));
    file.write(piece);
    expected += piece;
  }
  file.commit();
  EXPECT_EQ(folder.read("out"), expected);
  EXPECT_EQ(folder.file_count(), 1);
}

TEST(AtomicFile, LeavesNoTraceWithoutACommit) {
  const ScratchFolder folder;
  AtomicFile(folder.write("out", "old")).write(std::string(100'000, 'x'));
  EXPECT_EQ(folder.read("out"), "old");
  EXPECT_EQ(folder.file_count(), 1);
}

TEST(AtomicFile, KeepsTheLinkAndPermissionsOfWhatItReplaces) {
  const ScratchFolder folder;
  constexpr auto kPrivate = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(folder.write("real", "old"), kPrivate);
  fs::create_symlink("real", folder.path("link"));
  write_file(folder.path("link"), "new");
  EXPECT_TRUE(fs::is_symlink(folder.path("link")));
  EXPECT_EQ(folder.read("real"), "new");
  EXPECT_EQ(fs::status(folder.path("real")).permissions(), kPrivate);
}

TEST(AtomicFile, SaysWhyAPathCannotBeWritten) {
  const ScratchFolder folder;
  EXPECT_THAT([&] { write_file(folder.path("no/out"), ""); },
              ThrowsMessage<FileError>(HasSubstr("folder does not exist")));
  EXPECT_THAT([&] { write_file(folder.path(), ""); },
              ThrowsMessage<FileError>(HasSubstr("directory")));
}

}  // namespace
}  // namespace shapewright
