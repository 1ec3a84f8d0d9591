#pragma once

#include <string>
#include <vector>

#include "command.h"
#include "shapewright/progress.h"
#include "shapewright/traffic.h"

namespace shapewright::cli {

/// The flags of every command that reads traffic, as typed. The command declares the file itself.
class TrafficFlags {
 public:
  /// --columns, --count, --no-count, --progress, and those of any table.
  void declare(Flags& flags);
  /// Whether any of them was given.
  bool given() const;
  /// With a progress bar. Throws UsageError.
  TrafficOptions options() const;
  const TableOptions& table() const { return table_; }
  /// A progress bar for other long work.
  OnProgress progress() const;

 private:
  std::vector<std::string> columns_;
  std::string count_;
  bool no_count_ = false;
  bool progress_ = false;
  TableOptions table_;
};

}  // namespace shapewright::cli
