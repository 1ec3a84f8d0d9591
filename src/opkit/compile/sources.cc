#include "opkit/compile/sources.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "base/text.h"
#include "opkit/compile/compiler.h"
#include "opkit/compile/source_text.h"
#include "shapewright/error.h"

namespace shapewright::opkit {
namespace {

namespace fs = std::filesystem;

// Deep enough for any project, and an end to a loop of symbolic links.
constexpr int kDeepest = 6;

constexpr auto kOtherFolders =
    std::to_array<std::string_view>({"op_api", "test", "tests", "example", "examples", "config",
                                     "build", "build_out", "CMakeFiles"});

// Besides a family's own name. The 910B's folder has had two.
constexpr auto kChipFolders = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"ascend910b", "arch22"}, {"ascend910b", "arch32"}, {"ascend310p", "arch20"}});

bool names_a_chip(std::string_view name) {
  return std::ranges::any_of(std::array<std::string_view, 2>{"arch", "ascend"}, [name](auto start) {
    return name.starts_with(start) && name.size() > start.size() &&
           std::isdigit(static_cast<unsigned char>(name[start.size()])) != 0;
  });
}

bool is_folder(const fs::path& path) {
  std::error_code error;
  return fs::is_directory(path, error);
}

std::vector<fs::path> children(const fs::path& folder) {
  std::vector<fs::path> paths;
  std::error_code error;
  for (fs::directory_iterator next(folder, error), end; !error && next != end;
       next.increment(error)) {
    if (!next->path().filename().string().starts_with('.')) paths.push_back(next->path());
  }
  if (error) {
    throw FileError(
        fmt::format("cannot read {}: {}", quote(folder.string()), to_lower(error.message())));
  }
  std::ranges::sort(paths);
  return paths;
}

std::string real_folder(const std::string& folder) {
  std::error_code error;
  const fs::path path = fs::canonical(folder, error);
  if (error) {
    throw FileError(fmt::format("cannot read {}: {}", quote(folder), to_lower(error.message())));
  }
  if (!is_folder(path)) throw FileError(quote(folder) + " is not a folder");
  return path;
}

bool is_source(const fs::path& path) {
  return path.extension() == ".cpp" || path.extension() == ".cc" || path.extension() == ".cxx";
}

std::string code_of(const std::string& path) {
  return without_comments(read_whole(path).value_or(""));
}

bool is_file(const fs::path& path) {
  std::error_code error;
  return fs::is_regular_file(path, error);
}

// In a large repository, an operator may name headers by their path from further up.
std::optional<fs::path> folder_named_from(const fs::path& root, const fs::path& name) {
  for (fs::path above = root.parent_path(); above.has_relative_path();
       above = above.parent_path()) {
    if (is_file(above / name)) return above;
  }
  return std::nullopt;
}

// What "math/sin/op_kernel/sin.h" means once the folder `sin` has been copied out of `math`.
std::optional<fs::path> own_header(const fs::path& root, const fs::path& name) {
  fs::path inside = name.filename();
  for (fs::path above = name.parent_path(); above.has_parent_path(); above = above.parent_path()) {
    inside = above.filename() / inside;
    if (above.filename() != "op_kernel" && above.filename() != "op_host") continue;
    // Another operator may have a header of the same name.
    const std::string owner = above.parent_path().filename();
    const bool is_ours = owner == root.filename() || name.filename().string().starts_with(owner);
    if (is_ours && is_file(root / inside)) return root / inside;
  }
  return std::nullopt;
}

bool registers(std::string_view code) {
  return has_word(code, "OP_ADD") || code.find("IMPL_OP") != std::string_view::npos;
}

}  // namespace

bool Sources::File::fits(std::string_view family) const {
  return chip.empty() || chip == family ||
         std::ranges::count(kChipFolders, std::pair(family, std::string_view(chip))) > 0;
}

Sources::Sources(const std::string& folder, const Words& include_dirs)
    : folder_(real_folder(folder)) {
  Words extra;
  for (const std::string& given : include_dirs) extra.push_back(real_folder(given));
  const fs::path root = folder_;
  if (root.filename() == "op_host" || root.filename() == "op_kernel") {
    add_operator(root.parent_path(), extra);
  } else if (is_folder(root / "op_host")) {
    add_operator(root, extra);
  } else {
    for (const fs::path& child : children(root)) {
      if (is_folder(child / "op_host")) add_operator(child, extra);
    }
    add_loose_files(extra);
  }
  if (std::ranges::none_of(files_, [](const File& f) { return f.is_host && !f.is_header; })) {
    throw FileError(fmt::format("{} holds no operator: there is no .cpp file in an op_host folder",
                                quote(folder)));
  }
}

void Sources::add_operator(const std::string& root, const Words& include_dirs) {
  const std::string host = root + "/op_host";
  const std::string kernel = root + "/op_kernel";
  const std::size_t first = files_.size();
  File like;
  like.include_dirs = Words{host, kernel, root} + include_dirs;
  like.is_host = true;
  add_folder(host, like, 0);
  // InferDataType is often there, among graph passes that need the rest of CANN.
  if (is_folder(root + "/op_graph")) {
    for (const fs::path& path : children(root + "/op_graph")) {
      like.path = path;
      if (is_source(path) && has_word(code_of(path), "InferDataType")) files_.push_back(like);
    }
  }
  like.include_dirs = Words{kernel, root} + include_dirs;
  like.is_host = false;
  like.is_kernel = true;
  if (is_folder(kernel)) add_folder(kernel, like, 0);

  find_distant_headers(root, std::span(files_).subspan(first));
}

void Sources::find_distant_headers(const std::string& root, std::span<File> own) {
  Words folders;
  for (const File& file : own) {
    const Words near = Words{fs::path(file.path).parent_path()} + file.include_dirs;
    for (const fs::path name : includes_in(code_of(file.path))) {
      const auto has_it = [&](const std::string& folder) { return is_file(folder / name); };
      if (!name.has_parent_path() || name.is_absolute() || std::ranges::count(name, "..") > 0 ||
          std::ranges::any_of(near, has_it))
        continue;
      const std::optional<fs::path> above = folder_named_from(root, name);
      const std::optional<fs::path> header = own_header(root, name);
      // A copy beside its original must get its own headers.
      if (header && (!above || *above / name != *header)) {
        moved_headers_.emplace(name, *header);
      } else if (above && std::ranges::count(folders, above->string()) == 0) {
        folders.push_back(*above);
      }
    }
  }
  for (File& file : own) file.include_dirs = file.include_dirs + folders;
}

void Sources::forward_moved_headers(const Cache& cache) {
  if (moved_headers_.empty()) return;
  std::string all;
  for (const auto& [name, path] : moved_headers_) all += fmt::format("{}\n{}\n", name, path);
  const std::string folder = "headers-" + digest(all).substr(0, 16);
  for (const auto& [name, path] : moved_headers_)
    cache.store(fmt::format("{}/{}", folder, name), fmt::format("#include \"{}\"\n", path));
  for (File& file : files_) file.include_dirs.insert(file.include_dirs.begin(), cache.path(folder));
}

void Sources::add_folder(const std::string& folder, const File& like, int depth) {
  for (const fs::path& path : children(folder)) {
    const std::string name = path.filename();
    File file = like;
    file.path = path;
    if (is_folder(path)) {
      if (names_a_chip(name)) file.chip = name;
      if (depth < kDeepest && std::ranges::count(kOtherFolders, name) == 0)
        add_folder(path, file, depth + 1);
      continue;
    }
    file.is_header = path.extension() == ".h" || path.extension() == ".hpp";
    if (file.is_header || (is_source(path) && !name.starts_with("aclnn_"))) files_.push_back(file);
  }
}

void Sources::add_loose_files(const Words& include_dirs) {
  for (const fs::path& path : children(folder_)) {
    File file;
    file.path = path;
    file.include_dirs = Words{folder_} + include_dirs;
    file.is_header = path.extension() == ".h" || path.extension() == ".hpp";
    if (!file.is_header && !is_source(path)) continue;
    const std::string code = code_of(path);
    file.is_kernel = file.is_header || has_word(code, "__global__");
    file.is_host = !file.is_kernel && registers(code);
    files_.push_back(file);
  }
}

std::string Sources::main_family() const {
  for (const char* family : {"ascend910b", "ascend310p"}) {
    const auto its_own = [family](const File& file) {
      return file.is_host && !file.chip.empty() && file.fits(family);
    };
    if (std::ranges::any_of(files_, its_own)) return family;
  }
  return "ascend910b";
}

std::vector<Source> Sources::host(std::string_view family) const {
  std::vector<Source> sources;
  std::set<fs::path> included;
  for (const File& file : files_) {
    if (!file.is_host || file.is_header || !file.fits(family)) continue;
    sources.push_back({file.path, file.include_dirs});
    const Words files = included_by(file.path, file.include_dirs).files;
    included.insert(files.begin() + 1, files.end());
  }
  std::erase_if(sources, [&](const Source& source) { return included.contains(source.path); });
  return sources;
}

std::vector<Source> Sources::unseen_key_headers(std::string_view family) const {
  // By operator, not by file: a second header for the same one is for another chip.
  const auto declared = [](std::string_view code) {
    constexpr std::string_view kMacro = "ASCENDC_TPL_ARGS_DECL";
    Words operators;
    for (std::size_t at = find_word(code, kMacro); at != std::string_view::npos;
         at = find_word(code, kMacro, at + 1)) {
      const std::size_t start = code.find('(', at) + 1;
      operators.emplace_back(trim(code.substr(start, code.find(',', start) - start)));
    }
    return operators;
  };
  Words seen;
  for (const Source& source : host(family))
    seen = seen + declared(included_by(source.path, source.include_dirs).code);
  std::vector<Source> unseen;
  for (const File& file : files_) {
    if (!file.is_kernel || !file.is_header || !file.fits(family)) continue;
    const Words operators = declared(code_of(file.path));
    if (operators.empty() || std::ranges::count(seen, operators[0]) > 0) continue;
    seen.push_back(operators[0]);
    unseen.push_back({file.path, file.include_dirs});
  }
  return unseen;
}

std::optional<Source> Sources::kernel(std::string_view family, const std::string& file,
                                      const std::string& function) const {
  const File* best = nullptr;
  int best_score = 0;
  for (const File& candidate : files_) {
    if (!candidate.is_kernel || candidate.is_header || !candidate.fits(family)) continue;
    const std::string stem = fs::path(candidate.path).stem();
    const std::vector<Entry> entries = entries_in(code_of(candidate.path));
    const bool defines = std::ranges::count(entries, function, &Entry::name) > 0;
    if (stem != file && !defines) continue;
    // A file named NAME_apt.cpp beside another is for later chips.
    const int score = (stem == file ? 8 : 0) + (defines ? 4 : 0) +
                      (stem.ends_with("_apt") ? 0 : 2) + (candidate.chip.empty() ? 0 : 1);
    if (score <= best_score) continue;
    best = &candidate;
    best_score = score;
  }
  if (best == nullptr) return std::nullopt;
  return Source{best->path, best->include_dirs};
}

std::string Sources::header_names() const {
  std::string names;
  for (const File& file : files_) {
    if (file.is_header) names += file.path + "\n";
  }
  return names;
}

}  // namespace shapewright::opkit
