// The command line. An input is a command's name and then a flag on each line. Flags that name a
// file are not passed on, so that no input reads or writes outside the scratch folder.

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <map>
#include <vector>

#include "base/mapped_file.h"
#include "base/text.h"
#include "dispatch.h"
#include "harness.h"

namespace shapewright::fuzz {
namespace {

using Words = std::vector<std::string>;

constexpr auto kFlags = std::to_array<std::string_view>({"--avoid",
                                                         "--batch-size",
                                                         "--boundaries",
                                                         "--bytes",
                                                         "--c0",
                                                         "--cache-size",

                                                         "--columns",
                                                         "--cost",
                                                         "--count",
                                                         "--crop",
                                                         "--cut-at",
                                                         "--dims",
                                                         "--dtype",
                                                         "--dynamic_batch_size",
                                                         "--dynamic_dims",
                                                         "--dynamic_image_size",
                                                         "--epsilon",
                                                         "--expected",
                                                         "--fill",
                                                         "--format",
                                                         "--gears",
                                                         "--got",
                                                         "--got-dtype",
                                                         "--input-shape",
                                                         "--latency",
                                                         "--max-size",
                                                         "--memory-budget",
                                                         "--multiple-of",
                                                         "--name",
                                                         "--normalization",
                                                         "--pad",
                                                         "--precision-mode",
                                                         "--range",
                                                         "--rows",
                                                         "--scale",
                                                         "--shape",
                                                         "--soc",
                                                         "--thresholds",
                                                         "-k",
                                                         "-p"});

// The seeds bring the model and the array, which are small enough for many runs a second.
std::map<std::string, Words, std::less<>> fixed_words() {
  const char* folder = std::getenv("SHAPEWRIGHT_FUZZ_FILES");
  if (folder == nullptr)
    fail("this target needs the folder of its files", "SHAPEWRIGHT_FUZZ_FILES");
  const std::string model = std::string(folder) + "/model.onnx";
  const std::string array = std::string(folder) + "/array.npy";
  const std::string traffic = scratch_file("traffic.csv", "h,w,ms\n8,8,1\n12,20,2\n30,8,3\n");
  const std::string output = scratch_path("output");
  return {{"check", {model}},
          {"diagnose", {}},
          {"fix", {model, "-o", output}},
          {"gears", {traffic, "--model", model}},
          {"infer", {model}},
          {"memory", {model}},
          {"padding", {model}},
          {"pdist", {array, "-o", output}},
          {"plan", {model, "-o", output}},
          {"restore", {array, "-o", output}},
          {"traffic", {traffic}}};
}

// What the command printed, on both streams.
std::string run_words(const Words& words) {
  std::vector<const char*> pointers;
  for (const std::string& word : words) pointers.push_back(word.c_str());
  const std::string path = scratch_file("printed", "");
  const std::array saved = {dup(STDOUT_FILENO), dup(STDERR_FILENO)};
  const int file = open(path.c_str(), O_WRONLY);
  dup2(file, STDOUT_FILENO);
  dup2(file, STDERR_FILENO);
  cli::run_command_line(static_cast<int>(pointers.size()), pointers.data());
  static_cast<void>(std::fflush(stdout));
  dup2(saved[0], STDOUT_FILENO);
  dup2(saved[1], STDERR_FILENO);
  for (const int descriptor : {saved[0], saved[1], file}) close(descriptor);
  return std::string(MappedFile::open(path).bytes());
}

}  // namespace

void read_flags(std::string_view bytes) {
  static const auto kFixed = fixed_words();
  const std::vector<std::string_view> lines = split(bytes, '\n');
  const auto command = kFixed.find(lines.at(0));
  if (command == kFixed.end()) return;
  Words words = {"shapewright", command->first};
  words.insert(words.end(), command->second.begin(), command->second.end());
  if (way_for(bytes, 2) == 0) words.emplace_back("--json");
  for (const std::string_view line : lines) {
    const std::string_view flag = line.substr(0, line.find('='));
    if (flag == line || std::ranges::count(kFlags, flag) == 0) continue;
    const std::string value(line.substr(flag.size() + 1));
    if (value.empty() || value[0] == '\0') continue;
    words.push_back(std::string(flag) + (flag.size() > 2 ? "=" : "") + value);
  }
  const std::string printed = run_words(words);
  expect_text(printed);
  if (printed.starts_with("error: internal error")) fail("the command broke", printed);
}

}  // namespace shapewright::fuzz
