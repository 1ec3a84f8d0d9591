#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "command.h"
#include "shapewright/gears.h"
#include "traffic_flags.h"

namespace shapewright::cli {

/// The flags of every command that chooses gears, as typed.
class GearingFlags {
 public:
  void declare(Flags& flags);
  /// Whether any was given that means nothing without traffic.
  bool needs_traffic() const;
  bool chooses_gears() const;
  /// Whether one of ATC's gear flags was given.
  bool lists_gears() const {
    return !(batch_size_.empty() && image_size_.empty() && dims_.empty());
  }
  TrafficOptions reading() const { return traffic_.options(); }
  /// Reads --later, if it was given. Throws UsageError and FileError.
  GearOptions options() const;
  Traffic read(const std::string& path) const;
  const std::string& later() const { return later_; }
  const std::string& latencies() const { return latencies_; }

 private:
  TrafficFlags traffic_;
  std::optional<std::int64_t> k_;
  std::string multiple_of_;
  std::string max_size_;
  std::string cost_;
  std::string latencies_;
  std::string latency_;
  std::string memory_budget_;
  std::string later_;
  // Lists, to tell an empty value from none.
  std::vector<std::string> batch_size_;
  std::vector<std::string> image_size_;
  std::vector<std::string> dims_;
};

}  // namespace shapewright::cli
