#include "opkit/compile/builder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <ctime>
#include <utility>

#include <fmt/core.h>

#include "base/machine.h"
#include "base/parallel.h"
#include "base/text.h"
#include "opkit/compile/process.h"
#include "opkit/compile/wire.h"
#include "shapewright/error.h"
#include "shapewright/threads.h"

namespace shapewright::opkit {
namespace {

// What the cache knows of a step's last product.
struct Record {
  std::string product;
  std::string log;
  // What was read, and the product itself.
  Words files;
  Words digests;

  static auto fields(auto& s) { return std::tie(s.product, s.log, s.files, s.digests); }
};

// The files that a rule in Make's syntax depends on.
Words prerequisites(std::string_view rule) {
  Words files(1);
  for (std::size_t at = rule.find(':') + 1; at < rule.size(); ++at) {
    const char c = rule[at];
    const char next = at + 1 < rule.size() ? rule[at + 1] : '\n';
    if ((c == '\\' && (next == ' ' || next == '\t' || next == '#')) || (c == '$' && next == '$')) {
      files.back() += rule[++at];
    } else if (c == ' ' || c == '\n' || (c == '\\' && next == '\n')) {
      files.emplace_back();
    } else {
      files.back() += c;
    }
  }
  std::erase(files, "");
  return files;
}

std::int64_t nanoseconds(const timespec& time) {
  return (std::int64_t{time.tv_sec} * 1'000'000'000) + time.tv_nsec;
}

std::int64_t now() {
  timespec time{};
  ::clock_gettime(CLOCK_REALTIME, &time);
  return nanoseconds(time);
}

bool changed_since(const std::string& path, std::int64_t start) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return true;
  // A time in the future comes from another machine's clock, and says nothing.
  return nanoseconds(status.st_mtim) >= start && nanoseconds(status.st_mtim) <= now();
}

int compilers_at_once() {
  constexpr std::int64_t kBytesEach = std::int64_t{512} << 20U;
  const std::optional<std::int64_t> memory = available_memory();
  const int cores = num_threads();
  return memory ? static_cast<int>(std::clamp<std::int64_t>(*memory / kBytesEach, 1, cores))
                : cores;
}

}  // namespace

Builder::Builder(OnProgress on_progress)
    : compiler_(find_compiler()), on_progress_(std::move(on_progress)) {}

std::vector<Product> Builder::make(std::span<const Step> steps) {
  Words keys;
  std::vector<std::optional<Product>> products;
  std::vector<std::size_t> missing;
  for (const Step& step : steps) {
    keys.push_back(key_of(step));
    products.push_back(look_up(keys.back()));
    if (!products.back()) missing.push_back(products.size() - 1);
  }

  const auto total = static_cast<std::int64_t>(missing.size());
  std::atomic<std::int64_t> done = 0;
  const auto report = [&](std::int64_t) {
    if (on_progress_ && !steps[missing[0]].links)
      on_progress_({.stage = "compiling", .done = done, .total = total});
  };
  // Leaving for later what another process is making lets the two share the work.
  for (const bool wait : {false, true}) {
    if (done == total) break;
    report(0);
    const auto make_one = [&](std::int64_t task, int) {
      const std::size_t at = missing[static_cast<std::size_t>(task)];
      if (products[at]) return;
      products[at] = make_once(steps[at], keys[at], wait);
      if (products[at]) ++done;
    };
    parallel_for(total, compilers_at_once(), make_one, report);
  }
  if (total > 0) report(0);

  std::vector<Product> all;
  for (std::optional<Product>& product : products) all.push_back(std::move(*product));
  return all;
}

std::string Builder::key_of(const Step& step) const {
  return digest(wire::pack(std::tie(compiler_.identity, step.arguments, step.suffix, step.salt)));
}

// Empty for a file that cannot be read.
std::string Builder::digest_of(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return "";
  const std::string stamp =
      fmt::format("{} {} {}", status.st_ino, status.st_size, nanoseconds(status.st_ctim));
  const std::scoped_lock lock(mutex_);
  Contents& contents = contents_[path];
  if (contents.stamp != stamp) {
    const std::optional<std::string> bytes = read_whole(path);
    contents = {stamp, bytes ? digest(*bytes) : ""};
  }
  return contents.digest;
}

std::optional<Product> Builder::look_up(const std::string& key) {
  const std::string path = cache_.path(key + ".record");
  Record record;
  try {
    wire::Reader(read_whole(path).value_or("")).get(record);
  } catch (const wire::Malformed&) {
    return std::nullopt;
  }
  const auto same = [this](const std::string& file, const std::string& recorded) {
    return !recorded.empty() && digest_of(file) == recorded;
  };
  if (record.files.empty() || record.files.back() != cache_.path(record.product) ||
      !std::ranges::equal(record.files, record.digests, same)) {
    return std::nullopt;
  }
  mark_used(path);
  mark_used(record.files.back());
  return Product{record.files.back(), record.log};
}

// The lock only saves work, so a file system without locks does no harm. It ends with its holder.
std::optional<Product> Builder::make_once(const Step& step, const std::string& key, bool wait) {
  const Descriptor lock(
      ::open(cache_.path(key + ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (::flock(lock.number(), wait ? LOCK_EX : LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK &&
      !wait) {
    return std::nullopt;
  }
  if (std::optional<Product> product = look_up(key)) return product;
  return run(step, key);
}

Product Builder::run(const Step& step, const std::string& key) {
  const std::string output = cache_.scratch_path();
  const std::string rule = cache_.scratch_path();
  Words words = compiler_.command + step.arguments + Words{"-o", output};
  if (!step.links) words = words + Words{"-MD", "-MT", "product", "-MF", rule};

  const std::int64_t start = now();
  const Finished finished = run_program(words);
  if (!step.links) ++files_compiled_;
  Record record{.log = finished.output, .files = prerequisites(read_whole(rule).value_or(""))};
  ::unlink(rule.c_str());
  const std::optional<std::string> made = read_whole(output);
  if (!finished.ending.ok() || !made) {
    ::unlink(output.c_str());
    if (finished.ending.signal != 0)
      throw Error(fmt::format("the compiler was ended by signal {}", finished.ending.signal));
    return {.log = finished.output};
  }

  // Named by contents, so a process that is using an older product keeps it.
  record.product = digest(*made) + step.suffix;
  const std::string path = cache_.path(record.product);
  if (::rename(output.c_str(), path.c_str()) != 0) throw FileError("cannot write " + quote(path));
  for (const std::string& file : record.files) record.digests.push_back(digest_of(file));
  // The compiler may have read what a file held before an edit.
  const auto edited = [start](const std::string& file) { return changed_since(file, start); };
  if (std::ranges::none_of(record.files, edited) && (step.links || !record.files.empty())) {
    record.files.push_back(path);
    record.digests.push_back(digest(*made));
    cache_.store(key + ".record", wire::pack(record));
  }
  return {path, finished.output};
}

}  // namespace shapewright::opkit
