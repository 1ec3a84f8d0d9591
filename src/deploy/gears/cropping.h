#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analysis/padding.h"

// Which symbols a Session pads at all: a crop must give the true run's elements, whatever their
// values.

namespace shapewright::gears {

struct Cropping {
  /// For the symbols that can be padded.
  PaddingProof proof;
  /// The first output that rules out the others, if there are any.
  std::optional<OutputPadding> moved;

  std::string cause() const;
  std::string hint() const;
};

/// `question` gives the options for some of the symbols, and `verdicts` those on the values.
Cropping find_cropping(
    const InferResult& inference, const std::vector<std::string>& pad,
    const std::function<PaddingOptions(const std::vector<std::string>&)>& question,
    const std::function<PaddingResult()>& verdicts);

/// A dim that the shape program cannot compute is left as the backend gives it.
void doubt_unless_croppable(const InferResult& inference, std::size_t output,
                            const std::vector<std::string>& padded, OutputPadding& padding);

}  // namespace shapewright::gears
