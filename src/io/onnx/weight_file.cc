#include "io/onnx/weight_file.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <system_error>

#include "base/checked.h"
#include "base/held_signals.h"
#include "base/text.h"
#include "shapewright/error.h"

namespace shapewright::onnx {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kChunk = std::int64_t{1} << 20;

bool in_same_folder(const std::string& a, const std::string& b) {
  std::error_code ignored;
  return fs::equivalent(fs::absolute(a, ignored).parent_path(),
                        fs::absolute(b, ignored).parent_path(), ignored);
}

bool is_stream(const std::string& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored);
}

}  // namespace

WeightFile::WeightFile(const Module& source, const std::string& model_path)
    : path_(model_path + ".data"),
      moves_(!in_same_folder(source.path, model_path) && !is_stream(model_path)),
      source_(source.path) {}

std::optional<Extent> WeightFile::place(const Extent& extent) {
  if (!source_.select(extent.location, extent.offset, extent.length)) {
    absent_.insert(extent.location);
    return std::nullopt;
  }
  if (!moves_) return std::nullopt;
  // Runtimes map a large tensor if it starts on a page.
  const std::int64_t alignment = extent.length >= kChunk ? 4096 : 64;
  const std::int64_t offset = div_up(size_, alignment) * alignment;
  copies_.push_back({extent, offset});
  size_ = checked_add(offset, extent.length);
  return Extent{fs::path(path_).filename().string(), offset, extent.length};
}

void WeightFile::write(AtomicFile& file) {
  std::string buffer;
  std::int64_t written = 0;
  for (const auto& [from, to] : copies_) {
    file.write(std::string(static_cast<std::size_t>(to - written), '\0'));
    for (std::int64_t done = 0; done < from.length; done += kChunk) {
      buffer.resize(static_cast<std::size_t>(std::min(kChunk, from.length - done)));
      if (!source_.select(from.location, from.offset, from.length) ||
          !source_.read(from.offset + done, buffer)) {
        throw FileError("cannot read the weights in " + quote(from.location));
      }
      file.write(buffer);
    }
    written = to + from.length;
  }
}

void WeightFile::commit_with(AtomicFile& model) {
  if (copies_.empty()) {
    model.commit();
    return;
  }
  std::error_code error;
  const fs::file_status old = fs::symlink_status(path_, error);
  if (fs::exists(old) && !fs::is_regular_file(old))
    throw FileError("cannot write " + quote(path_) + ": it is not a plain file");
  AtomicFile weights(path_);
  write(weights);

  // Ctrl-C must not leave the old model with the new weights.
  const HeldSignals held;
  // An earlier model at the path needs its own weights back if the new one cannot replace it.
  const std::string aside = path_ + "." + std::to_string(::getpid()) + ".old";
  if (fs::exists(old)) {
    fs::rename(path_, aside, error);
    if (error) throw FileError("cannot write " + quote(path_) + ": " + to_lower(error.message()));
  }
  try {
    weights.commit();
    model.commit();
  } catch (const FileError&) {
    fs::remove(path_, error);
    if (fs::exists(old)) fs::rename(aside, path_, error);
    throw;
  }
  if (fs::exists(old)) fs::remove(aside, error);
}

}  // namespace shapewright::onnx
