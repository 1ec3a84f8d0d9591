#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/padding.h"
#include "deploy/gears/cropping.h"
#include "deploy/gears/gearing.h"
#include "deploy/subject.h"
#include "shapewright/check.h"

namespace shapewright::deploy {

/// A model, its chip and its gears. Whatever follows from those is worked out here, once, so the
/// commands that show it cannot disagree.
class Build {
 public:
  /// The gears are `listed`, or else chosen for the traffic, or else those of ATC's flags.
  /// `options` must outlive it. Throws UsageError and FileError.
  Build(std::shared_ptr<const Module> module, const CheckOptions& options,
        std::span<const Dims> listed = {});

  Subject& subject() { return subject_; }
  /// Its diagnostics include those of choosing the gears.
  const gears::Gearing& gearing() const { return gearing_; }
  const std::optional<GearResult>& chosen() const { return chosen_; }

  /// Whether a request could be smaller than some gear.
  bool has_room(const std::string& symbol) const;
  /// About padding these symbols to the gears.
  PaddingOptions question(const std::vector<std::string>& pad) const;
  const PaddingProof& padding(const std::vector<std::string>& pad);
  const gears::Cropping& cropping(const std::vector<std::string>& pad);

  /// What ATC is expected to make of it all.
  CheckResult verdict();

 private:
  void count_unpadded();
  CheckResult geared_verdict();

  const CheckOptions& options_;
  Subject subject_;
  gears::Gearing gearing_;
  std::optional<GearResult> chosen_;
  std::map<std::vector<std::string>, PaddingProof> paddings_;
  std::map<std::vector<std::string>, gears::Cropping> croppings_;
};

}  // namespace shapewright::deploy
