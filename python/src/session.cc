#include "shapewright/session.h"

#include <algorithm>

#include "answer.h"
#include "base/text.h"
#include "callable_backend.h"
#include "options.h"
#include "shapewright/acl.h"
#include "shapewright/model.h"
#include "shapewright/replay.h"

namespace shapewright::python {
namespace {

using nb::handle;

// A Session's end waits for gears that are being prepared, which may need the GIL.
class OwnedSession {
 public:
  explicit OwnedSession(Session session)
      : session_(std::make_unique<Session>(std::move(session))) {}
  OwnedSession(OwnedSession&&) noexcept = default;
  ~OwnedSession() {
    if (!session_) return;
    if (is_exiting()) {
      // Their threads would never get it.
      std::ignore = session_.release();
      return;
    }
    const WithoutGil released;
    session_.reset();
  }

  const Session* operator->() const { return session_.get(); }

 private:
  std::unique_ptr<Session> session_;
};

std::map<std::string, Format, std::less<>> as_formats(handle value, std::string_view name) {
  std::map<std::string, Format, std::less<>> formats;
  for (const auto& [tensor, format] : as_entries(value, name))
    formats[tensor] = parse_format(as_text(format, name));
  return formats;
}

SessionOptions read_session_options(Keywords& keywords) {
  SessionOptions options;
  keywords.read("allow_inexact", options.allow_inexact, as_flag);
  keywords.read("output_formats", options.output_formats, as_formats);
  keywords.read("raw_outputs", options.raw_outputs, as_flag);
  keywords.read("c0", options.c0, as_integer);
  keywords.read("cache_size", options.cache_size, [](handle value, const char* name) {
    return static_cast<std::size_t>(std::max<std::int64_t>(as_integer(value, name), 0));
  });
  keywords.read("pool_capacity", options.pool, [](handle value, const char* name) {
    return BufferPool(host_allocator(), as_bytes(value, name));
  });
  keywords.read("prepare_timeout", options.prepare_timeout, [](handle value, const char* name) {
    const double seconds = as_real(value, name);
    if (!(seconds >= 0)) throw UsageError("prepare_timeout must be 0 or more seconds");
    return std::chrono::milliseconds(static_cast<std::int64_t>(std::min(seconds, 1e9) * 1000));
  });
  options.on_log = [](const std::string& line) {
    const WithGil held;
    const nb::object logger = nb::module_::import_("logging").attr("getLogger")("shapewright");
    call_back(logger.attr("warning"), nb::make_tuple(to_str(line)));
  };
  return options;
}

OwnedSession open(const Plan& plan, const nb::tuple& handles, const nb::dict& given) {
  Keywords keywords(given);
  SessionOptions options = read_session_options(keywords);
  keywords.finish();
  const auto backends = as_backends(handles);
  options.dynamic = backends.at(1);
  return OwnedSession(without_gil([&] { return Session(plan, backends[0], options); }));
}

nb::dict run(const OwnedSession& session, handle given, handle formats) {
  const auto entries = as_entries(given, "inputs");
  auto stored =
      formats.is_none() ? decltype(as_formats(formats, ""))() : as_formats(formats, "formats");
  const std::vector<PlanInput>& known = session->plan().inputs();
  std::vector<Array> arrays;
  std::vector<Input> inputs;
  for (const auto& [name, value] : entries) {
    const auto wanted = std::ranges::find(known, name, &PlanInput::name);
    const DType dtype = wanted == known.end() ? DType::kUnknown : wanted->dtype;
    arrays.push_back(read_array(value, "input " + quote(name), dtype));
    inputs.push_back({name, arrays.back().view});
    if (const auto format = stored.extract(name)) inputs.back().format = format.mapped();
  }
  if (!stored.empty())
    throw UsageError("formats: there is no input " + quote(stored.begin()->first));
  const LentInputs loan(arrays);
  Response response = without_gil([&] { return session->run(inputs); });
  nb::dict outputs;
  for (Output& output : response.outputs()) {
    const TensorView view = output.view;
    const nb::str name = to_str(output.name);
    outputs[name] = view_as_numpy(view, capsule_of(std::move(output)));
  }
  return outputs;
}

using Preparation = std::shared_future<void>;

Preparation prepare(const OwnedSession& session, handle gear) {
  const std::int64_t index = as_integer(gear, "gear");
  if (index < 0) throw UsageError("gears count from 0");
  return without_gil([&] { return session->prepare(static_cast<std::size_t>(index)); });
}

NativeBackend open_acl(handle model, const nb::dict& given) {
  Keywords keywords(given);
  AclOptions options;
  keywords.read("device", options.device, [](handle value, const char* name) {
    return static_cast<int>(std::clamp<std::int64_t>(as_integer(value, name), -1, INT32_MAX));
  });
  keywords.read("library", options.library, as_path);
  keywords.read("capacity", options.capacity, as_bytes);
  const std::string path = as_path(model, "model");
  return {without_gil([&] { return acl_backend(path, options); })};
}

nb::tuple run_replay(const Model& model, const Plan& plan, const nb::tuple& handles,
                     handle progress, const nb::dict& given) {
  Watch watch(progress, true);
  Keywords keywords(given);
  const auto backends = as_backends(handles);
  if (given.contains("pool_capacity"))
    throw UsageError("replay gives each strategy a pool of its own");
  ReplayOptions options{.traffic_options = read_traffic_options(keywords, watch),
                        .session = read_session_options(keywords),
                        .reference = backends.at(2),
                        .basis = "measured with the backends that were given"};
  options.session.dynamic = backends[1];
  keywords.read("traffic", options.traffic, as_path);
  options.registry = read_registry(keywords);
  keywords.read("limit", options.limit, as_integer);
  keywords.read("values", options.values, as_ranges);
  keywords.read("verify", options.verify, as_flag);
  keywords.read("tolerance", options.tolerance, as_real);
  keywords.finish();
  const auto result = without_gil([&] {
    return std::make_shared<const ReplayResult>(replay(model, plan, backends[0], options));
  });
  return nb::make_tuple(shared_answer(result), to_str(to_chrome_trace(*result)),
                        to_str(to_latency_table(*result)));
}

}  // namespace

void bind_session(nb::module_& module) {
  const nb::class_<NativeBackend> native(module, "NativeBackend");
  nb::class_<Preparation>(module, "Preparation").def("wait", [](const Preparation& preparation) {
    without_gil([&] { preparation.get(); });
  });
  nb::class_<OwnedSession>(module, "Session")
      .def("run", &run, any("inputs"), any("formats"))
      .def("prepare", &prepare, any("gear"))
      .def("trim", [](const OwnedSession& session) { session->pool().trim(); })
      .def("statistics",
           [](const OwnedSession& session) { return answer_of(session->statistics()); });
  module.def("open_session", &open, nb::arg("plan"), nb::arg("backends"), nb::arg("options"));
  module.def("open_acl", &open_acl, any("model"), nb::arg("options"));
  module.def("replay", &run_replay, nb::arg("model"), nb::arg("plan"), nb::arg("backends"),
             any("progress"), nb::arg("options"));
}

}  // namespace shapewright::python
