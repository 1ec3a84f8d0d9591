#include <memory>

#include "base/file_guard.h"
#include "base/text.h"
#include "command.h"
#include "output.h"
#include "shapewright/diagnose.h"
#include "tensor/npy.h"
#include "tensor_flags.h"

namespace shapewright::cli {
namespace {

struct RestoreFlags {
  std::string path;
  std::string saved;
  std::string format = "ND";
  std::string dtype;
  std::string shape;
  std::string crop;
  std::optional<std::int64_t> c0;
  OutputFlags output;
};

ExitStatus run(const RestoreFlags& flags) {
  FileGuard guard;
  guard.add_input(flags.path);
  guard.add_output(flags.saved);
  RestoreOptions options{.format = parse_format(flags.format),
                         .shape = parse_shape("--shape", flags.shape),
                         .c0 = flags.c0};
  if (!flags.crop.empty()) options.crop = parse_shape("--crop", flags.crop);
  const BufferFile file(flags.path);
  if (flags.dtype.empty() && !file.array()) throw UsageError("raw bytes need --dtype");
  options.dtype =
      flags.dtype.empty() ? file.array()->dtype() : parse_dtype_flag("--dtype", flags.dtype);
  if (file.array() && file.array()->dtype() == options.dtype) options.got = file.array()->shape();
  const Restored restored = restore(file.bytes(), options);
  save_npy(restored.tensor, flags.saved);
  log("wrote " + quote(flags.saved) + "\n");
  return flags.output.show(restored);
}

}  // namespace

Run restore_command(Flags& flags) {
  const auto typed = std::make_shared<RestoreFlags>();
  flags.text("input", typed->path, "RAW.bin", "The output's bytes, or a .npy file",
             Flags::kRequired);
  flags.text("--format", typed->format, "FORMAT",
             "How it is stored, such as NHWC or NC1HWC0; ND by default");
  flags.text("--dtype", typed->dtype, "DTYPE", "That of the bytes, such as float16");
  flags.text("--shape", typed->shape, "N,C,H,W",
             "The logical shape, channels first, at the gear that ran", Flags::kRequired);
  flags.number("--c0", typed->c0, "N", "The block length, for bytes that fit more than one");
  flags.text("--crop", typed->crop, "N,C,H,W",
             "The true shape, if the input was padded up to that gear");
  flags.text("-o,--output", typed->saved, "OUT.npy", "Where the array goes", Flags::kRequired);
  typed->output.declare(flags);
  return [typed] { return run(*typed); };
}

}  // namespace shapewright::cli
