// Tables, arrays and plans.

#include <vector>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/fingerprint.h"
#include "harness.h"

namespace shapewright::fuzz {
namespace {

// The checksum would otherwise refuse nearly every input before its parts are read.
std::string with_right_checksum(std::string_view bytes) {
  using Json = nlohmann::json;
  const auto is_shallow = [](int depth, Json::parse_event_t, Json&) { return depth < 32; };
  const Json file = Json::parse(bytes, is_shallow, false);
  if (!file.is_object() || !file.contains("plan")) return std::string(bytes);
  const std::string plan = file["plan"].dump();
  return fmt::format(
      R"({{"format": "shapewright-plan", "version": 1, "checksum": "{}", "plan": {}}})",
      fingerprint_of(plan), plan);
}

// Gives outputs of the shapes that are asked for, if they are small.
class BlankBackend : public Backend {
 public:
  void run(const Call& call) override {
    for (std::size_t i = 0; i < call.plan().outputs().size(); ++i)
      call.allocate_output(i, call.plan().outputs()[i].dtype,
                           call.output_shape(i).value_or(Sizes()));
  }
};

void send_request(const Plan& plan, std::int64_t size) {
  constexpr std::size_t kMostBytes = 1 << 20;
  static const std::vector<std::int64_t> kZeros(kMostBytes);
  const auto backend = std::make_shared<BlankBackend>();
  const Session session(plan, backend,
                        {.dynamic = backend,
                         .allow_inexact = true,
                         .pool = BufferPool(host_allocator(), kMostBytes)});
  std::vector<Input> inputs;
  for (const PlanInput& input : plan.inputs()) {
    if (input.shape.size() > 6) return;
    Sizes shape;
    for (const std::string& dim : input.shape) shape.push_back(dim == "3" ? 3 : size);
    inputs.push_back({input.name, {kZeros.data(), input.dtype, shape}});
  }
  session.run(inputs);
}

}  // namespace

void read_requests(std::string_view bytes) {
  const std::string path = scratch_file("requests", bytes);
  TrafficOptions options;
  if (bytes.starts_with("\xff\xfe")) options.table.encoding = "utf-16";
  if (way_for(bytes, 5) == 0) options.table.decimal_mark = ",";
  if (way_for(bytes, 3) == 1) parse_columns("height,width", options.columns);
  if (way_for(bytes, 3) == 2) parse_columns("1", options.columns);
  if (way_for(bytes, 16) == 0)
    return expect_views(choose_gears(read_traffic(path, options), {.k = 2}));
  expect_views(describe_traffic(path, {options}));
}

void read_planning_table(std::string_view bytes) {
  const std::string path = scratch_file("table.csv", bytes);
  if (bytes.find("lower") != std::string_view::npos) {
    // With room for any layout, no time goes into a search.
    return expect_views(plan_memory_file(path, {}, {.memory_budget = std::int64_t{1} << 60}));
  }
  const std::vector<std::string> symbols = {"height", "width"};
  const Sizes sizes = {8, 8, 16, 8, 30, 8, 64, 8};
  expect_views(choose_gears(make_traffic(symbols, sizes), {.k = 2, .latencies = path}));
}

void read_array(std::string_view bytes) {
  const NpyFile file(scratch_file("array.npy", bytes));
  // A copy reads every element, so ASan sees a shape that the file cannot hold.
  crop(file.view(), file.view().shape);
  if (bytes.size() < 1024 && file.view().shape.size() == 2 && file.view().shape[0] < 256)
    pdist(file.view());
}

void read_saved_plan(std::string_view bytes) {
  const Plan plan =
      Plan::from_bytes(way_for(bytes, 8) == 0 ? std::string(bytes) : with_right_checksum(bytes));
  expect_views(PlanResult{plan});
  send_request(plan, static_cast<std::int64_t>(way_for(bytes, 6)));
}

}  // namespace shapewright::fuzz
