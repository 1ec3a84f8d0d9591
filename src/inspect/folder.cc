// Which of a folder's many dumps to read. Only their names tell the stages apart.

#include <algorithm>
#include <filesystem>
#include <tuple>

#include <fmt/core.h>

#include "base/text.h"
#include "inspect/readers.h"
#include "inspect/terms.h"

namespace shapewright::inspection {
namespace {

namespace fs = std::filesystem;

// Enough for PROF_*/mindstudio_profiler_output under the folder given to msprof.
constexpr int kDeepest = 2;

// The later is the better.
enum class Rank : std::uint8_t {
  kKernelDetails,
  kOpSummary,
  kMindSporeStage,
  kMindSporeFinal,
  kGeSubgraph,
  kGeStage,
  kGeFinal,
};

struct Candidate {
  Rank rank;
  std::int64_t serial = 0;
  bool is_proto = false;
  std::string path;

  auto order() const { return std::tie(rank, is_proto, serial, path); }
};

std::optional<Candidate> candidate(const fs::path& path) {
  const std::string stem = path.stem().string();
  const std::string extension = to_lower(path.extension().string());
  const std::vector<std::string_view> words = split(stem, '_');
  const bool is_proto = stem.starts_with("ge_proto_") && extension == ".txt";
  if (is_proto || (stem.starts_with("ge_onnx_") && extension == ".pbtxt")) {
    Rank rank = words.back() == "Build" ? Rank::kGeFinal : Rank::kGeStage;
    if (contains(stem, "_sub_graph_")) rank = Rank::kGeSubgraph;
    return Candidate{rank, parse_integer(words[2]).value_or(0), is_proto, path.string()};
  }
  // The actor sets beside the graphs have the same extension.
  if (extension == ".ir" && !contains(stem, "actor_set")) {
    const Rank rank =
        stem.starts_with("graph_build") ? Rank::kMindSporeFinal : Rank::kMindSporeStage;
    return Candidate{rank, parse_integer(words.back()).value_or(0), false, path.string()};
  }
  if (extension != ".csv") return std::nullopt;
  if (stem.starts_with("op_summary")) return Candidate{Rank::kOpSummary, 0, false, path.string()};
  if (stem.starts_with("kernel_details"))
    return Candidate{Rank::kKernelDetails, 0, false, path.string()};
  return std::nullopt;
}

}  // namespace

std::string choose_in_folder(const std::string& folder, std::vector<Diagnostic>& notes) {
  std::vector<Candidate> found;
  std::error_code error;
  fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied,
                                         error);
  for (; !error && entry != fs::recursive_directory_iterator(); entry.increment(error)) {
    if (entry.depth() >= kDeepest) entry.disable_recursion_pending();
    if (std::error_code ignored; !entry->is_regular_file(ignored)) continue;
    if (std::optional<Candidate> next = candidate(entry->path())) found.push_back(std::move(*next));
  }
  if (error) throw FileError(fmt::format("cannot read {}: {}", quote(folder), error.message()));
  if (found.empty()) {
    throw FileError(fmt::format(
        "{} is a folder with no ge_proto_*.txt, ge_onnx_*.pbtxt, *.ir, op_summary*.csv or "
        "kernel_details.csv in it; name a file",
        quote(folder)));
  }
  const Candidate& best = *std::ranges::max_element(found, {}, &Candidate::order);
  const bool is_stage = best.rank == Rank::kGeStage || best.rank == Rank::kGeSubgraph ||
                        best.rank == Rank::kMindSporeStage;
  std::vector<std::string> rivals;
  for (const Candidate& other : found) {
    if (!is_stage && &other != &best && other.rank == best.rank && other.is_proto == best.is_proto)
      rivals.push_back(quote(other.path));
  }
  std::ranges::sort(rivals);
  notes.push_back(
      {"folder", Severity::kNote, "",
       fmt::format("read {}, the last {} among {} files", quote(best.path),
                   is_stage ? "stage, since there is no final graph" : "result", found.size()),
       rivals.empty() ? "" : "other graphs or runs are in " + list_some(rivals, 3)});
  return best.path;
}

}  // namespace shapewright::inspection
