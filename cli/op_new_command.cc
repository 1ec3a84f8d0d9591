#include <memory>

#include "command.h"
#include "output.h"
#include "shapewright/op_test.h"

namespace shapewright::cli {
namespace {

struct OpNewFlags {
  std::string name;
  std::string folder;
  OutputFlags output;
};

}  // namespace

Run op_new_command(Flags& flags) {
  const auto typed = std::make_shared<OpNewFlags>();
  flags.text("name", typed->name, "NAME", "Such as add_relu or AddRelu", Flags::kRequired);
  flags.text("-o,--output", typed->folder, "DIR", "A new or empty folder; ./NAME by default");
  flags.toggle("--json", typed->output.json, "Print one JSON object");
  return [typed] { return typed->output.show(op_new(typed->name, typed->folder)); };
}

}  // namespace shapewright::cli
