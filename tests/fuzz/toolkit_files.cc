// An operator's folder and a CANN install. Nothing is compiled.

#include <array>

#include "ascend/config_file.h"
#include "ascend/store_file.h"
#include "harness.h"
#include "opkit/compile/source_text.h"
#include "opkit/shapes/onnx_plugin.h"
#include "opkit/sweep/test_description.h"

namespace shapewright::fuzz {

void read_operator_file(std::string_view bytes) {
  if (bytes.substr(0, 8).find('{') != std::string_view::npos) {
    opkit::test::read_test_description(scratch_path("op"), scratch_file("op_test.json", bytes));
    return;
  }
  const std::string code = opkit::without_comments(bytes);
  if (code.size() != bytes.size() || opkit::without_launches(bytes).size() != bytes.size())
    fail("offsets in the source have moved", bytes);
  opkit::entries_in(code);
  opkit::includes_in(code);
  scratch_file("op/framework/onnx_plugin/plugin.cc", bytes);
  opkit::read_onnx_plugins(scratch_path("op"));
}

void read_cann_file(std::string_view bytes) {
  constexpr auto kFiles = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"opp/built-in/op_impl/ai_core/tbe/config/ascend310p/aic-ascend310p-ops-info.json", "{}"},
      {"opp/built-in/op_impl/aicpu/tf_kernel/config/tf_kernel.json", "{}"},
      {"x86_64-linux/data/platform_config/Ascend310P3.ini",
       "[version]\nShort_SoC_version=Ascend310P\n[SoCInfo]\nai_core_cnt=8\n"},
      {"opp/version.info", "Version=1\n"},
      {"opp/vendors/config.ini", "load_priority=\n"},
  });
  const bool is_store = bytes.substr(0, 8).find('{') != std::string_view::npos;
  const std::size_t given = is_store ? way_for(bytes, 2) : 2 + way_for(bytes, 3);
  if (way_for(bytes, 31) != 0) {
    const std::string path = scratch_file("cann_file", bytes);
    if (is_store) ascend::read_store_file(path);
    if (!is_store) ascend::read_settings(path);
    return;
  }
  for (std::size_t i = 0; i < kFiles.size(); ++i)
    scratch_file("cann/" + std::string(kFiles[i].first), i == given ? bytes : kFiles[i].second);
  static const Model model = Model::load(SHAPEWRIGHT_EXAMPLES "/tiny_detector.onnx");
  expect_views(model.check({.soc = "Ascend310P3", .cann = scratch_path("cann")}));
}

}  // namespace shapewright::fuzz
