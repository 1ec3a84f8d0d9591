#include "io/onnx/weight_copies.h"

#include <algorithm>
#include <filesystem>
#include <ranges>
#include <system_error>

#include "base/file_guard.h"
#include "base/mapped_file.h"
#include "base/text.h"
#include "io/model_files.h"

namespace shapewright::onnx {

namespace fs = std::filesystem;

WeightCopies::WeightCopies(const Module& source, const std::string& model_path)
    : destination_(source, model_path), source_(source.absolute_path) {
  // The source itself may be replaced, as the copy holds all of it.
  FileGuard guard;
  guard_weights(guard, source);
  const std::set<std::string> locations = weight_locations(source);
  for (const std::string& location : locations)
    guard.add_input(destination_.after(location).string());
  guard.check(model_path);
  if (!locations.empty()) destination_.check_link();
  if (destination_.is_beside_source()) return;
  for (const std::string& location : locations) place(location);
}

void WeightCopies::place(const std::string& location) {
  const fs::path from = destination_.before(location);
  const fs::path to = destination_.after(location);
  std::error_code ignored;
  if (!destination_.is_elsewhere() || !fs::exists(from, ignored)) {
    destination_.check_left_behind(location);
    absent_.push_back(location);
  } else if (fs::equivalent(from, to, ignored)) {
    return;
  } else if (!source_.select(location, 0, 0) || std::ranges::count(fs::path(location), "..") > 0) {
    throw UsageError("the weights in " + quote(from.string()) +
                     " cannot be taken along, as they are unreadable or lie outside the model's "
                     "folder; write the new model beside the old one");
  } else if (!fs::exists(fs::symlink_status(to, ignored))) {
    copies_.push_back(location);
  } else if (!fs::is_regular_file(to, ignored) || !is_there_already(location)) {
    destination_.refuse("other weights lie in " + quote(to.string()));
  }
}

bool WeightCopies::is_there_already(const std::string& location) {
  const MappedFile there = MappedFile::open(destination_.after(location).string());
  std::string_view rest = there.bytes();
  bool is_same = std::ssize(rest) == source_.size();
  if (!is_same) return false;
  source_.stream(location, 0, source_.size(), [&](std::string_view chunk) {
    is_same = rest.starts_with(chunk);
    rest.remove_prefix(chunk.size());
    there.release_pages();
    return is_same;
  });
  return is_same;
}

void WeightCopies::commit_with(AtomicFile& model) {
  std::vector<fs::path> made;
  std::error_code ignored;
  try {
    for (const std::string& location : copies_) {
      fs::path to = destination_.after("");
      for (const fs::path& part : fs::path(location).parent_path()) {
        to /= part;
        if (fs::create_directory(to, ignored)) made.push_back(to);
      }
      to = destination_.after(location);
      AtomicFile file(to.string());
      source_.select(location, 0, 0);
      source_.stream(location, 0, source_.size(), [&](std::string_view chunk) {
        file.write(chunk);
        return true;
      });
      file.commit();
      made.push_back(to);
    }
    model.commit();
  } catch (...) {
    for (const fs::path& path : std::views::reverse(made)) fs::remove(path, ignored);
    throw;
  }
}

}  // namespace shapewright::onnx
