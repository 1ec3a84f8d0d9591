#include <algorithm>
#include <map>

#include "host/notes.h"
#include "op_host/tiling_base.h"
#include "shapewright/emulator/host/log.h"
#include "shapewright/emulator/host/scratch.h"

namespace shapewright::emulator::host {

void guess_scratch(const char* call, const ge::Shape& shape, uint32_t element_bytes, uint32_t& most,
                   uint32_t& least, Site site) {
  constexpr int64_t kRepeatBytes = 256;
  const int64_t elements = std::clamp<int64_t>(shape.GetShapeSize(), 1, 1 << 24);
  least = kRepeatBytes;
  most = Ops::Base::CeilAlign(std::max(elements * element_bytes, kRepeatBytes), kRepeatBytes);
  note(warning(
      "guessed-scratch", site,
      std::string("the scratch size of ") + call + " is a guess, as CANN's is not published",
      "with CANN, the tiles and the use of the buffer may differ"));
}

}  // namespace shapewright::emulator::host

namespace Ops::Base {
namespace {

std::map<std::string, std::map<int, TilingRegistry::Factory>>& tiling_classes() {
  static std::map<std::string, std::map<int, TilingRegistry::Factory>> all;
  return all;
}

}  // namespace

ge::graphStatus TilingBaseClass::DoTiling() {
  using Step = ge::graphStatus (TilingBaseClass::*)();
  for (const Step step : {&TilingBaseClass::GetShapeAttrsInfo, &TilingBaseClass::GetPlatformInfo}) {
    if (const ge::graphStatus status = (this->*step)(); status != ge::GRAPH_SUCCESS) return status;
  }
  if (!IsCapable()) return ge::GRAPH_PARAM_INVALID;
  for (const Step step : {&TilingBaseClass::DoOpTiling, &TilingBaseClass::DoLibApiTiling,
                          &TilingBaseClass::GetWorkspaceSize, &TilingBaseClass::PostTiling}) {
    if (const ge::graphStatus status = (this->*step)(); status != ge::GRAPH_SUCCESS) return status;
  }
  return context_->SetTilingKey(GetTilingKey(), {});
}

TilingRegistry& TilingRegistry::GetInstance() {
  static TilingRegistry registry;
  return registry;
}

bool TilingRegistry::add(const char* op, int priority, Factory make) {
  tiling_classes()[op][priority] = make;
  return true;
}

ge::graphStatus TilingRegistry::DoTilingImpl(gert::TilingContext* context) {
  const auto found = tiling_classes().find(context->GetNodeType());
  if (found != tiling_classes().end()) {
    for (const auto& entry : found->second) {
      const ge::graphStatus status = entry.second(context)->DoTiling();
      if (status != ge::GRAPH_PARAM_INVALID) return status;
    }
  }
  shapewright::emulator::host::log_error({}, "no tiling class is capable of this call");
  return ge::GRAPH_FAILED;
}

}  // namespace Ops::Base
