#include "kernel/findings.h"

#include <algorithm>
#include <cstring>
#include <limits>

namespace shapewright::emulator::kernel {

bool Findings::Entry::is_at(const Fault& other, Site place) const {
  return site.line == place.line && std::strcmp(fault.code, other.code) == 0 &&
         std::strcmp(site.file, place.file) == 0;
}

bool Findings::has(const Fault& fault, Site site) const {
  return std::any_of(found_.begin(), found_.end(), [&](const Entry& entry) {
    return entry.is_at(fault, site) && entry.fault.is_error >= fault.is_error;
  });
}

void Findings::add(const Fault& fault, Site site, Words message) {
  if (has(fault, site)) return;
  // An error takes the place of a warning.
  std::erase_if(found_, [&](const Entry& entry) { return entry.is_at(fault, site); });
  found_.push_back({fault, site, join(message)});
}

Origin Findings::origin(const Fault& fault, Site site, Words message) {
  constexpr std::size_t kFirst = kUnwritten + 1;
  constexpr std::size_t kLast = std::numeric_limits<Origin>::max();
  const std::string text = join(message);
  for (std::size_t at = 0; at < origins_.size(); ++at) {
    if (origins_[at].is_at(fault, site) && origins_[at].message == text) return kFirst + at;
  }
  if (kFirst + origins_.size() < kLast) {
    origins_.push_back({fault, site, text});
  } else if (kFirst + origins_.size() == kLast) {
    origins_.push_back({{"uninitialized-read", "mend the other findings first"},
                        Site(),
                        "one of very many calls reads undefined bytes"});
  }
  return kFirst + origins_.size() - 1;
}

void Findings::add_use(Origin origin, Words use) {
  const Entry& entry = origins_[origin - kUnwritten - 1];
  if (!has(entry.fault, entry.site)) add(entry.fault, entry.site, {entry.message, join(use)});
}

std::vector<Finding> Findings::take() {
  std::vector<Finding> findings;
  for (Entry& entry : found_) {
    findings.push_back({entry.fault.code, entry.fault.is_error, entry.site.file, entry.site.line,
                        std::move(entry.message), entry.fault.hint});
  }
  found_.clear();
  return findings;
}

}  // namespace shapewright::emulator::kernel
