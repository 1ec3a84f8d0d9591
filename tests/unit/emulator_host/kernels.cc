#include "emulator_host/kernels.h"

#define __CCE_AICORE__ 220
#define __NPU_ARCH__ 2201

#include "ascendc/host_api/tiling/template_argument.h"
#include "kernel_operator.h"
#include "kernel_operator_list_tensor_intf.h"

// A kernel never looks inside these.
ASCENDC_TPL_ARGS_DECL(Unseen, undeclared);
ASCENDC_TPL_SEL(undeclared);

namespace shapewright::emulator::test {
namespace {

template <typename T = int32_t>
AscendC::GlobalTensor<T> view(uint8_t* address) {
  AscendC::GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer(reinterpret_cast<T*>(address));
  return tensor;
}

}  // namespace

void join_parts(uint8_t* const* arguments) {
  auto workspace = view(arguments[3]);
  workspace.SetValue(0, arguments[1] != nullptr ? view(arguments[1]).GetValue(0) : 0);
  const AscendC::ListTensorDesc parts(arguments[0]);
  uint64_t written = 0;
  for (uint32_t part = 0; part < parts.GetSize(); ++part) {
    uint64_t dims[2];
    AscendC::TensorDesc<int32_t> desc;
    desc.SetShapeAddr(dims);
    parts.GetDesc(desc, part);
    for (uint64_t i = 0; i < desc.GetDataObj().GetSize(); ++i) {
      view(arguments[2]).SetValue(written++, desc.GetDataObj().GetValue(i) + workspace.GetValue(0));
    }
  }
}

void bump_first(uint8_t* const* arguments) {
  view(arguments[1]).SetValue(0, view(arguments[0]).GetValue(0) + view(arguments[3]).GetValue(0));
}

}  // namespace shapewright::emulator::test
