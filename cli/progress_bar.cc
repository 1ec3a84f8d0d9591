#include "progress_bar.h"

#include <unistd.h>

#include <algorithm>

#include <fmt/core.h>

#include "output.h"

namespace shapewright::cli {
namespace {

using namespace std::chrono_literals;

std::string bar_text(const Progress& progress) {
  constexpr int kWidth = 24;
  std::string text(progress.stage);
  if (progress.total > 0) {
    const double share = std::clamp(
        static_cast<double>(progress.done) / static_cast<double>(progress.total), 0.0, 1.0);
    const std::string filled(static_cast<std::size_t>(share * kWidth), '#');
    text += fmt::format(" [{:.<{}}] {:3}%", filled, kWidth, static_cast<int>(share * 100));
  }
  return progress.rows > 0 ? fmt::format("{}  {} rows", text, progress.rows) : text;
}

}  // namespace

ProgressBar::ProgressBar(bool forced)
    : forced_(forced),
      terminal_(::isatty(STDERR_FILENO) != 0),
      next_(std::chrono::steady_clock::now() + (forced ? 0ms : 250ms)) {}

ProgressBar::~ProgressBar() { erase(); }

void ProgressBar::show(const Progress& progress) {
  const auto now = std::chrono::steady_clock::now();
  const bool ended = progress.done == progress.total;
  if (terminal_ && ended) return erase();
  if ((!terminal_ && !forced_) || (now < next_ && !ended)) return;
  next_ = now + (terminal_ ? 100ms : 1000ms);
  drawn_ = terminal_;
  log(terminal_ ? "\r" + bar_text(progress) + "\x1b[K" : bar_text(progress) + "\n");
}

void ProgressBar::erase() {
  if (drawn_) log("\r\x1b[K");
  drawn_ = false;
}

}  // namespace shapewright::cli
