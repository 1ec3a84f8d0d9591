#include "io/onnx/weight_file.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <system_error>

#include "base/checked.h"
#include "base/file_guard.h"
#include "base/held_signals.h"
#include "base/text.h"
#include "io/model_files.h"
#include "io/onnx/reader.h"
#include "shapewright/error.h"

namespace shapewright::onnx {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kLargeTensor = std::int64_t{1} << 20;

bool refers_to(const fs::path& model, const fs::path& weights) {
  std::error_code ignored;
  if (!fs::is_regular_file(model, ignored)) return false;
  try {
    return std::ranges::any_of(
        weight_locations(*read_onnx_file(model.string())), [&](const std::string& location) {
          return fs::equivalent(model.parent_path() / location, weights, ignored);
        });
  } catch (const FileError&) {
    return false;
  }
}

// Weights may be replaced only along with the one model that uses them.
void check_owner(const Destination& destination, const fs::path& model, const fs::path& weights) {
  std::error_code ignored;
  if (!fs::is_regular_file(weights, ignored)) return;
  if (!refers_to(model, weights))
    destination.refuse("other weights lie in " + quote(weights.string()));
  for (const auto& entry : fs::directory_iterator(destination.after("."), ignored)) {
    const fs::path& other = entry.path();
    if (other.extension() == ".onnx" && !fs::equivalent(other, model, ignored) &&
        refers_to(other, weights)) {
      destination.refuse(quote(other.filename().string()) + " uses the weights in " +
                         quote(weights.string()) + " too");
    }
  }
}

}  // namespace

WeightFile::WeightFile(const Module& source, const std::string& model_path)
    : path_(model_path + ".data"), destination_(source, model_path), source_(source.absolute_path) {
  FileGuard guard;
  guard_model(guard, source);
  guard.check(model_path);
  bool copies = false;
  for (const std::string& location : weight_locations(source)) {
    destination_.check_link();
    if (destination_.is_elsewhere() && source_.select(location, 0, 0)) {
      copies = true;
    } else {
      destination_.check_left_behind(location);
      guard.add_input(destination_.after(location).string());
    }
  }
  if (!copies) return;
  guard.add_output(model_path);
  guard.check(path_);
  check_owner(destination_, model_path, path_);
}

std::optional<Extent> WeightFile::place(const Extent& extent) {
  if (!source_.select(extent.location, extent.offset, extent.length)) {
    if (absent_.insert(extent.location).second) {
      destination_.check_left_behind(extent.location);
      // The reference stays, and must not point into the copies of a file that was cut short.
      if (destination_.is_elsewhere() && source_.select(extent.location, 0, 0) &&
          destination_.after(extent.location).lexically_normal() ==
              fs::path(path_).lexically_normal())
        throw FileError("the weights in " + quote(extent.location) +
                        " are cut short; copy them again");
    }
    return std::nullopt;
  }
  if (!destination_.is_elsewhere()) return std::nullopt;
  // Runtimes map a large tensor if it starts on a page.
  const std::int64_t alignment = extent.length >= kLargeTensor ? 4096 : 64;
  const std::int64_t offset = div_up(size_, alignment) * alignment;
  copies_.push_back({extent, offset});
  size_ = checked_add(offset, extent.length);
  return Extent{fs::path(path_).filename().string(), offset, extent.length};
}

void WeightFile::write(AtomicFile& file) {
  std::int64_t written = 0;
  for (const auto& [from, to] : copies_) {
    file.write(std::string(static_cast<std::size_t>(to - written), '\0'));
    source_.stream(from.location, from.offset, from.length, [&](std::string_view chunk) {
      file.write(chunk);
      return true;
    });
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
  } catch (...) {
    fs::remove(path_, error);
    if (fs::exists(old)) fs::rename(aside, path_, error);
    throw;
  }
  if (fs::exists(old)) fs::remove(aside, error);
}

}  // namespace shapewright::onnx
