#include "ascend/engine_choice.h"

#include <algorithm>
#include <optional>

#include <fmt/format.h>

namespace shapewright::ascend {
namespace {

// The dtypes that a node offers a kernel's ports; kUnknown where there is nothing to check.
struct Offer {
  std::vector<DType> inputs;
  DType output = DType::kUnknown;

  DType data() const {
    const auto found = std::ranges::find_if(inputs, [](DType d) { return d != DType::kUnknown; });
    return found == inputs.end() ? DType::kUnknown : *found;
  }
};

Offer offer_for(const Candidate& candidate, const Operands& operands) {
  Offer offer{.output = candidate.checks_output ? operands.output : DType::kUnknown};
  for (const PortSource& source : candidate.ports) {
    DType dtype = DType::kUnknown;
    if (source.kind == PortSource::Kind::kOutputType) dtype = operands.output;
    if (source.kind == PortSource::Kind::kInt32) dtype = DType::kInt32;
    if (source.kind == PortSource::Kind::kInput && source.input < operands.inputs.size()) {
      dtype = operands.inputs[source.input];
    }
    offer.inputs.push_back(dtype);
  }
  return offer;
}

// `accepts(listed, dtype)` holds for every port that has both.
template <class Accepts>
bool all_ports(const Kernel& kernel, const Offer& offer, Accepts accepts) {
  const auto port = [&](const std::vector<DType>& listed, DType dtype) {
    return listed.empty() || dtype == DType::kUnknown || accepts(listed, dtype);
  };
  for (std::size_t i = 0; i < std::min(kernel.inputs.size(), offer.inputs.size()); ++i) {
    if (!port(kernel.inputs[i], offer.inputs[i])) return false;
  }
  return port(kernel.output, offer.output);
}

bool fits_sets(const Kernel& kernel, const Offer& offer) {
  return all_ports(kernel, offer, [](const std::vector<DType>& listed, DType dtype) {
    return std::ranges::find(listed, dtype) != listed.end();
  });
}

std::size_t column_count(const Kernel& kernel) {
  std::size_t columns = 0;
  for (const std::vector<DType>& port : kernel.inputs) columns = std::max(columns, port.size());
  return columns;
}

// Whether one column takes the offer, with `computed` in place of each adjustable dtype, if given.
bool fits_a_column(const Kernel& kernel, const Offer& offer, std::optional<DType> computed) {
  const DType data = offer.data();
  const std::size_t columns = column_count(kernel);
  if (columns == 0) {
    const DType dtype = computed.value_or(data);
    return dtype == DType::kUnknown || dtype == DType::kFloat16 || dtype == DType::kFloat32;
  }
  const auto data_index =
      static_cast<std::size_t>(std::ranges::find(offer.inputs, data) - offer.inputs.begin());
  const std::vector<DType>* data_port =
      data_index < kernel.inputs.size() ? &kernel.inputs[data_index] : nullptr;
  for (std::size_t column = 0; column < columns; ++column) {
    const bool fits = all_ports(kernel, offer, [&](const std::vector<DType>& listed, DType dtype) {
      const DType wanted = listed[std::min(column, listed.size() - 1)];
      if (!computed || !is_adjustable(dtype)) return wanted == dtype;
      // Any other port, such as a float32 scale beside float16 data, may keep its own dtype.
      return wanted == *computed || (wanted == dtype && &listed != data_port);
    });
    if (fits) return true;
  }
  return false;
}

std::optional<DType> core_dtype(const Kernel& kernel, const Offer& offer, const Operands& operands,
                                PrecisionMode mode) {
  if (operands.dynamic && !kernel.dynamic) return std::nullopt;
  if (operands.large_window && kernel.checked) return std::nullopt;
  const DType data = offer.data();
  if (is_adjustable(data)) {
    for (const DType dtype : compute_dtypes(mode, data, kernel, operands.after_lowered)) {
      if (fits_a_column(kernel, offer, dtype)) return dtype;
    }
    return std::nullopt;
  }
  if (fits_a_column(kernel, offer, std::nullopt)) return data;
  // A cast from an integer to a float may also end in the other float.
  if (is_adjustable(offer.output)) {
    for (const DType dtype : compute_dtypes(mode, offer.output, kernel, false)) {
      if (fits_a_column(kernel, offer, dtype)) return data;
    }
  }
  return std::nullopt;
}

struct Match {
  const Store::value_type* entry = nullptr;
  DType dtype = DType::kUnknown;
  bool rewritten = false;
};

// Calls `visit(entry, offer, rewritten)` for each candidate in the store, and for its twin, until
// one returns true.
template <class Visit>
bool any_core_kernel(std::span<const Candidate> candidates, const Operands& operands,
                     const Store& store, Visit visit) {
  return std::ranges::any_of(candidates, [&](const Candidate& candidate) {
    const Offer offer = offer_for(candidate, operands);
    const auto own = store.find(candidate.kernel);
    if (own != store.end() && visit(*own, offer, candidate.rewritten)) return true;
    if (!operands.rest_is_constant) return false;
    const auto twin = store.find(std::string(candidate.kernel) + 'D');
    return twin != store.end() && visit(*twin, Offer{.inputs = {offer.data()}}, true);
  });
}

std::optional<Match> match_core(std::span<const Candidate> candidates, const Operands& operands,
                                const Store& store, PrecisionMode mode) {
  std::optional<Match> match;
  any_core_kernel(candidates, operands, store,
                  [&](const Store::value_type& entry, const Offer& offer, bool rewritten) {
                    const auto dtype = core_dtype(entry.second, offer, operands, mode);
                    if (dtype) match = Match{&entry, *dtype, rewritten};
                    return dtype.has_value();
                  });
  return match;
}

std::optional<Match> match_cpu(std::span<const Candidate> candidates, const Operands& operands,
                               const Store& store) {
  for (const Candidate& candidate : candidates) {
    const auto entry = store.find(candidate.kernel);
    const Offer offer = offer_for(candidate, operands);
    if (entry != store.end() && fits_sets(entry->second, offer)) {
      return Match{&*entry, offer.data(), candidate.rewritten};
    }
  }
  return std::nullopt;
}

Choice on_core(const Match& match, DType data) {
  const auto& [name, kernel] = *match.entry;
  Choice choice{.engine = Engine::kAiCore,
                .confidence = Confidence::kHigh,
                .kernel_name = name,
                .kernel = &kernel,
                .computes_in = match.dtype};
  choice.reason = fmt::format("{} {}", match.rewritten ? "expected to become" : "runs as", name);
  if (match.dtype != DType::kUnknown)
    choice.reason += fmt::format(" in {}", to_string(match.dtype));
  if (match.dtype != data) choice.reason += fmt::format(", from {}", to_string(data));
  if (match.rewritten || kernel.checked || kernel.selector) choice.confidence = Confidence::kMedium;
  if (column_count(kernel) == 0 && data != DType::kUnknown) {
    choice.confidence = Confidence::kLow;
    choice.reason += "; the store lists no dtypes for it";
  } else if (kernel.checked || kernel.selector) {
    choice.reason += "; CANN checks it node by node";
  }
  return choice;
}

Operands with_dtype(Operands operands, DType from, DType to) {
  std::ranges::replace(operands.inputs, from, to);
  if (operands.output == from) operands.output = to;
  return operands;
}

void explain_dtype(std::span<const Candidate> candidates, const Operands& operands,
                   const Store& store, const Offer& offer, Choice& choice) {
  const DType data = offer.data();
  choice.miss = Miss::kDType;
  choice.refused = data;
  choice.advice = "move the step out of the model, into your application";
  choice.reason = fmt::format("no AI Core kernel takes {}", to_string(data));
  if (offer.output != DType::kUnknown) {
    choice.reason += fmt::format(" and gives {}", to_string(offer.output));
    if (candidates.front().kernel == "Cast") choice.advice = "cast through int32 or float32";
    return;
  }
  for (const DType other : {DType::kInt32, DType::kFloat32}) {
    if (other == DType::kInt32 && is_float(data)) continue;
    if (match_core(candidates, with_dtype(operands, data, other), store,
                   PrecisionMode::kForceFp16)) {
      choice.advice = fmt::format("do this step in {} if the values allow", to_string(other));
      return;
    }
  }
}

// Says why the AI Core refuses, and how sure that is.
Choice explain_miss(std::span<const Candidate> candidates, const Operands& operands,
                    const Store& store, PrecisionMode mode) {
  Choice choice{.confidence = Confidence::kHigh};
  const auto doubt = [&](Confidence most) {
    choice.confidence = std::min(choice.confidence, most);
  };
  bool listed = false;
  any_core_kernel(candidates, operands, store,
                  [&](const Store::value_type& entry, const Offer&, bool rewritten) {
                    const Kernel& kernel = entry.second;
                    listed = true;
                    if (kernel.selector || rewritten) doubt(Confidence::kMedium);
                    if (column_count(kernel) == 0) doubt(Confidence::kLow);
                    if (kernel.open && !operands.dynamic) doubt(Confidence::kLow);
                    return false;
                  });
  const Offer offer = offer_for(candidates.front(), operands);
  Operands fixed = operands;
  fixed.dynamic = false;
  Operands narrow = operands;
  narrow.large_window = false;
  if (!listed) {
    choice.miss = Miss::kNoKernel;
    choice.reason = "this SoC has no AI Core kernel for it";
    choice.advice = "if it matters for speed, express it with other operators or move it out";
    doubt(Confidence::kMedium);
  } else if (match_core(candidates, operands, store, PrecisionMode::kForceFp16)) {
    choice.miss = Miss::kPrecision;
    choice.refused = offer.data();
    choice.reason = fmt::format("no AI Core kernel takes {}, and {} forbids float16",
                                to_string(offer.data()), to_string(mode));
    choice.advice = "--precision-mode allow_fp32_to_fp16 lowers only the nodes that need it";
  } else if (operands.large_window &&
             match_core(candidates, narrow, store, PrecisionMode::kForceFp16)) {
    choice.miss = Miss::kWindow;
    choice.reason = "its window has over 255 elements, or a stride is over 63";
    choice.advice = "pool in two steps with smaller windows";
    doubt(Confidence::kMedium);
  } else if (operands.dynamic && match_core(candidates, fixed, store, PrecisionMode::kForceFp16)) {
    choice.miss = Miss::kDynamic;
    choice.reason = "its AI Core kernel takes only fixed shapes";
    choice.advice = "fix the sizes with --dims, or convert with gears";
  } else {
    explain_dtype(candidates, operands, store, offer, choice);
    // CANN has a pass that narrows int64 to int32, but when it fires is not public.
    if (offer.data() == DType::kInt64 || offer.output == DType::kInt64) doubt(Confidence::kMedium);
  }
  return choice;
}

void take(const Match& match, Engine engine, Choice& choice) {
  choice.engine = engine;
  choice.kernel_name = match.entry->first;
  choice.kernel = &match.entry->second;
  choice.computes_in = match.dtype;
}

// Fusion passes insert casts around integer and bool operands, and replace whole operators, so only
// a float that no kernel takes is evidence that ATC fails.
bool is_proof_of_failure(const Choice& choice, const Candidate& first, DType data) {
  const bool by_dtype = choice.miss == Miss::kDType || choice.miss == Miss::kPrecision;
  return by_dtype && choice.confidence != Confidence::kLow && !first.rewritten &&
         !is_integer(data) && data != DType::kBool;
}

}  // namespace

Choice choose_engine(std::span<const Candidate> candidates, const Operands& operands,
                     const Stores& stores, PrecisionMode mode) {
  const DType data = offer_for(candidates.front(), operands).data();
  if (const auto match = match_core(candidates, operands, stores.ai_core, mode)) {
    return on_core(*match, data);
  }
  Choice choice = explain_miss(candidates, operands, stores.ai_core, mode);
  for (const Store* store : {&stores.ai_cpu, &stores.ai_cpu_tf}) {
    if (const auto match = match_cpu(candidates, operands, *store)) {
      take(*match, Engine::kAiCpu, choice);
      return choice;
    }
  }
  if (const auto match = match_cpu(candidates, operands, stores.host)) {
    take(*match, Engine::kHost, choice);
    choice.reason = "only the host has a kernel for it";
    return choice;
  }
  choice.kernel_name = candidates.front().kernel;
  choice.reason += "; no CPU kernel takes it either";
  if (is_proof_of_failure(choice, candidates.front(), data)) {
    choice.engine = Engine::kUnsupported;
    choice.confidence = Confidence::kMedium;
  } else {
    choice.confidence = Confidence::kLow;
  }
  return choice;
}

std::string_view host_kernel(std::span<const Candidate> candidates, const Operands& operands,
                             const Stores& stores) {
  const std::optional<Match> match = match_cpu(candidates, operands, stores.host);
  return match ? std::string_view(match->entry->first) : std::string_view();
}

bool has_cpu_kernel(std::span<const Candidate> candidates, const Stores& stores) {
  return std::ranges::any_of(candidates, [&](const Candidate& candidate) {
    return stores.host.contains(candidate.kernel) || stores.ai_cpu.contains(candidate.kernel) ||
           stores.ai_cpu_tf.contains(candidate.kernel);
  });
}

}  // namespace shapewright::ascend
