#include "io/onnx/destination.h"

#include <system_error>
#include <utility>

#include "base/file_guard.h"
#include "base/text.h"
#include "shapewright/error.h"

namespace shapewright::onnx {
namespace {

namespace fs = std::filesystem;

bool in_same_folder(const fs::path& a, const fs::path& b) {
  std::error_code ignored;
  return fs::equivalent(fs::absolute(a, ignored).parent_path(),
                        fs::absolute(b, ignored).parent_path(), ignored);
}

}  // namespace

Destination::Destination(const Module& source, std::string path)
    : source_(source.absolute_path), path_(std::move(path)) {
  std::error_code ignored;
  const bool has_folders = !source_.empty() && !fs::is_other(source_, ignored) &&
                           source_ != "/dev/stdin" && !fs::is_other(path_, ignored);
  const fs::path target = fs::canonical(path_, ignored);
  is_source_ = !target.empty() && target == fs::canonical(source_, ignored);
  is_beside_source_ = has_folders && (is_source_ || in_same_folder(source_, path_));
  is_elsewhere_ = has_folders && !is_beside_source_;
  has_no_origin_ = !has_folders && !is_source_ && !fs::is_other(path_, ignored);
}

fs::path Destination::before(const std::string& location) const {
  return fs::path(source_).parent_path() / location;
}

fs::path Destination::after(const std::string& location) const {
  return fs::path(path_).parent_path() / location;
}

void Destination::check_link() const {
  std::error_code ignored;
  if (is_source_ || !fs::is_regular_file(path_, ignored)) return;
  const fs::path target = fs::canonical(path_, ignored);
  if (in_same_folder(path_, target)) return;
  throw UsageError("cannot write " + quote(path_) + ": it is a link to another folder, and the " +
                   "weights can be beside only one end; name " + quote(target.string()) +
                   " or a new file");
}

void Destination::check_left_behind(const std::string& location) const {
  FileGuard guard;
  guard.add_input(after(location).string());
  guard.check(path_);
  std::error_code ignored;
  if (has_no_origin_ && fs::exists(after(location), ignored)) {
    throw UsageError(
        "cannot write " + quote(path_) + ": it would use " + quote(after(location).string()) +
        ", which may be another model's weights, as this one came from a pipe or from memory; "
        "give the model by its path, or write it into an empty folder and put its weights there");
  }
  if (is_elsewhere_ && fs::exists(after(location), ignored) &&
      !fs::equivalent(before(location), after(location), ignored)) {
    refuse("it would use " + quote(after(location).string()) +
           ", and the model's own weights cannot be read to compare");
  }
}

void Destination::refuse(const std::string& cause) const {
  throw UsageError("cannot write " + quote(path_) + ": " + cause +
                   "; write it beside the model, or into an empty folder");
}

}  // namespace shapewright::onnx
