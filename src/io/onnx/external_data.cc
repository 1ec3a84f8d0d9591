#include "io/onnx/external_data.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <system_error>
#include <utility>

#include "base/interrupt.h"
#include "base/text.h"
#include "io/file_kind.h"
#include "shapewright/error.h"

namespace shapewright::onnx {
namespace {

namespace fs = std::filesystem;

// Empty if there is no such file.
fs::path resolve(const fs::path& path) {
  std::error_code ignored;
  return fs::canonical(path, ignored);
}

bool is_inside(const fs::path& file, const fs::path& folder) {
  return !folder.empty() && std::ranges::mismatch(folder, file).in1 == folder.end();
}

}  // namespace

ExternalData::ExternalData(std::string model_path) : model_path_(std::move(model_path)) {}

bool ExternalData::select(std::string_view location, std::int64_t offset, std::int64_t length) {
  if (!file_.is_open() || location != location_) {
    if (absent_.contains(location)) return false;
    location_ = location;
    file_ = open(location);
    size_ = file_.is_open() ? ::lseek(file_.number(), 0, SEEK_END) : 0;
    // The text of a pointer must not be taken for numbers.
    std::array<char, 32> head{};
    if (read(0, head) && is_git_lfs_pointer({head.data(), head.size()})) file_ = Descriptor();
    if (!file_.is_open()) {
      absent_.insert(location_);
      return false;
    }
  }
  return offset <= size_ && length <= size_ - offset;
}

bool ExternalData::read(std::int64_t offset, std::span<char> into) const {
  return file_.is_open() &&
         ::pread(file_.number(), into.data(), into.size(), offset) == std::ssize(into);
}

void ExternalData::stream(std::string_view location, std::int64_t offset, std::int64_t length,
                          const std::function<bool(std::string_view chunk)>& take) {
  constexpr std::int64_t kChunk = std::int64_t{1} << 20;
  const auto fail = [&] { throw FileError("cannot read the weights in " + quote(location)); };
  if (!select(location, offset, length)) fail();
  std::string buffer;
  for (std::int64_t done = 0; done < length; done += kChunk) {
    check_interrupt();
    buffer.resize(static_cast<std::size_t>(std::min(kChunk, length - done)));
    if (!read(offset + done, buffer)) fail();
    if (!take(buffer)) return;
  }
}

Descriptor ExternalData::open(std::string_view location) const {
  const fs::path relative(location);
  if (model_path_.empty() || relative.is_absolute()) return {};
  if (location.find('\0') != std::string_view::npos) return {};
  const fs::path folder = (fs::path(".") / model_path_).parent_path();
  const fs::path file = resolve(folder / relative);
  if (file.empty()) return {};

  // A piped model has no folder: /dev is not one.
  std::error_code ignored;
  const fs::path real_folder = resolve(folder);
  if (!fs::is_regular_file(model_path_, ignored) || real_folder == "/dev") return {};
  // Download caches link both the model and its weights into one other folder.
  if (!is_inside(file, real_folder) && !is_inside(file, resolve(model_path_).parent_path())) {
    return {};
  }
  if (!fs::is_regular_file(file, ignored)) return {};
  return Descriptor(::open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
}

}  // namespace shapewright::onnx
