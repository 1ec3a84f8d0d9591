#include <csignal>
#include <memory>

#include <fmt/core.h>

#include "base/file_guard.h"
#include "base/text.h"
#include "command.h"
#include "numbers.h"
#include "output.h"
#include "progress_bar.h"
#include "shapewright/pdist.h"
#include "shapewright/threads.h"
#include "tensor_flags.h"

namespace shapewright::cli {
namespace {

struct PdistFlags {
  std::string input;
  std::string output;
  std::string p = "2";
  std::string dtype;
  std::string rows;
  std::string normalization = "none";
  std::string scale;
  std::string epsilon;
  std::optional<std::int64_t> threads;
  bool progress = false;
  bool json = false;
};

RowRange parse_rows(const std::string& typed, std::int64_t rows) {
  const std::string text = to_half_width(typed);
  const std::vector<std::string_view> ends = split(text, ':');
  if (ends.size() == 2) {
    const auto begin = ends[0].empty() ? 0 : parse_integer(ends[0]);
    const auto end = ends[1].empty() ? rows : parse_integer(ends[1]);
    if (begin && end) return {*begin, *end};
  }
  throw UsageError("--rows takes a range such as 0:1000, without its end, not " + quote(typed));
}

PdistOptions options_of(const PdistFlags& flags, const TensorView& x) {
  PdistOptions options{.p = parse_real("-p", flags.p),
                       .normalization = parse_normalization(flags.normalization)};
  if (!flags.dtype.empty()) options.dtype = parse_dtype_flag("--dtype", flags.dtype);
  if (!flags.rows.empty()) options.rows = parse_rows(flags.rows, x.shape.empty() ? 0 : x.shape[0]);
  const auto read = [&](const char* flag, const std::string& typed, Normalization user,
                        double& into) {
    if (typed.empty()) return;
    if (options.normalization != user)
      throw UsageError(fmt::format("{} needs --normalization {}", flag, to_string(user)));
    into = parse_real(flag, typed);
  };
  read("--scale", flags.scale, Normalization::kSoftmax, options.scale);
  read("--epsilon", flags.epsilon, Normalization::kLayerNorm, options.epsilon);
  return options;
}

volatile std::sig_atomic_t caught_signal = 0;

// Ends the process by the signal that was caught, once the unfinished file has been removed.
class SignalGuard {
 public:
  SignalGuard() {
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
      struct sigaction action{};
      sigaction(number, nullptr, &action);
      if (action.sa_handler == SIG_IGN) continue;
      // Without SA_RESTART, so that waiting for a pipe's reader ends too.
      action.sa_flags = SA_RESETHAND;
      action.sa_handler = [](int caught) { caught_signal = caught; };
      sigaction(number, &action, nullptr);
    }
  }
  SignalGuard(const SignalGuard&) = delete;
  SignalGuard& operator=(const SignalGuard&) = delete;
  ~SignalGuard() {
    if (caught_signal != 0) std::raise(caught_signal);
  }
};

ExitStatus run(const PdistFlags& flags) {
  FileGuard guard;
  guard.add_input(flags.input);
  guard.check(flags.output);
  if (flags.threads) set_num_threads(as_int(*flags.threads));
  const NpyFile file(flags.input);
  PdistOptions options = options_of(flags, file.view());
  PdistFile written;
  {
    const SignalGuard signals;
    ProgressBar bar(flags.progress);
    options.on_progress = [&](const Progress& progress) {
      if (caught_signal != 0) throw Error("interrupted");
      bar.show(progress);
    };
    written = pdist_to_file(file.view(), flags.output, options);
  }
  if (flags.json) {
    print(to_json(written) + "\n");
  } else {
    log(to_text(written));
  }
  return kFine;
}

}  // namespace

Run pdist_command(Flags& flags) {
  const auto typed = std::make_shared<PdistFlags>();
  flags.text("input", typed->input, "IN.npy", "A matrix of floats", Flags::kRequired);
  flags.text("-o,--output", typed->output, "OUT.npy",
             "Where the condensed distances go; it may be larger than memory", Flags::kRequired);
  flags.text("-p", typed->p, "P", "The norm, from 0 to inf; 2 by default");
  flags.text("--dtype", typed->dtype, "DTYPE", "float32, for a result wider than a 16-bit input");
  flags.text("--rows", typed->rows, "BEGIN:END", "Only the pairs whose first row is in this range");
  flags.text("--normalization", typed->normalization, "KIND",
             "softmax or layer_norm, over all distances");
  flags.text("--scale", typed->scale, "X",
             "What softmax multiplies the distances by; 1 by default");
  flags.text("--epsilon", typed->epsilon, "X",
             "What layer_norm adds to the variance; 1e-5 by default");
  flags.number("--threads", typed->threads, "N", "By default, every processor");
  flags.toggle("--progress", typed->progress, "Show progress even if this is not a terminal");
  flags.toggle("--json", typed->json, "Print one JSON object");
  return [typed] { return run(*typed); };
}

}  // namespace shapewright::cli
