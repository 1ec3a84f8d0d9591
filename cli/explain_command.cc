#include <memory>

#include "command.h"
#include "output.h"
#include "report/explain.h"

namespace shapewright::cli {
namespace {

struct ExplainFlags {
  std::string code;
  bool json = false;
};

ExitStatus run(const ExplainFlags& flags) {
  const Explanation found = explain_or_throw(flags.code);
  print(flags.json ? to_json(found) + "\n" : to_text(found));
  return kFine;
}

}  // namespace

Run explain_command(Flags& flags) {
  const auto typed = std::make_shared<ExplainFlags>();
  flags.text("code", typed->code, "CODE",
             "One of ATC's, ACL's or ours, such as E19010, 145013 or ai-cpu", Flags::kRequired);
  flags.toggle("--json", typed->json, "Print one JSON object");
  return [typed] { return run(*typed); };
}

}  // namespace shapewright::cli
