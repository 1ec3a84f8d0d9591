#include <array>
#include <deque>
#include <memory>

#include <fmt/core.h>

#include "base/text.h"
#include "command.h"
#include "model_flags.h"
#include "output.h"
#include "shapewright/diagnose.h"
#include "shapewright/model.h"
#include "tensor_flags.h"

namespace shapewright::cli {
namespace {

using Texts = std::vector<std::string>;

struct DiagnoseFlags {
  std::string path;
  ModelFlags model;
  Texts expected, dtypes, references;
  Texts got, got_dtypes, formats, names, bytes, data;
  OutputFlags output;
};

// Each flag is repeated for several outputs, or lists them with semicolons.
Texts items_of(const Texts& typed) {
  Texts items;
  for (const std::string& text : typed) {
    const std::string plain = to_half_width(text);
    for (const std::string_view item : split(plain, ';')) {
      if (!item.empty() || text.empty()) items.emplace_back(item);
    }
  }
  return items;
}

// As `inspect` prints a size: "313,600".
std::string without_commas(std::string text) {
  for (std::size_t end = text.size(); end > 4 && text[end - 4] == ','; end -= 4)
    text.erase(end - 4, 1);
  return text;
}

// By name, or as the number that aclmdlGetOutputDataType gives.
DType parse_acl_dtype(const std::string& text) {
  using enum DType;
  constexpr auto kByNumber =
      std::to_array<DType>({kFloat32, kFloat16, kInt8, kInt32, kUint8, kUnknown, kInt16, kUint16,
                            kUint32, kInt64, kUint64, kFloat64, kBool});
  for (std::size_t number = 0; number < kByNumber.size(); ++number) {
    if (text == std::to_string(number) && kByNumber[number] != kUnknown) return kByNumber[number];
  }
  return text == "27" ? kBfloat16 : parse_dtype_flag("--got-dtype", text);
}

template <class Output, class Read>
void read_each(const char* flag, const Texts& items, std::vector<Output>& outputs,
               bool may_be_shared, const Read& read) {
  if (items.empty()) return;
  if (outputs.empty()) outputs.resize(items.size());
  if (items.size() != outputs.size() && !(may_be_shared && items.size() == 1))
    throw UsageError(
        fmt::format("{} is given for {} of {} outputs", flag, items.size(), outputs.size()));
  for (std::size_t k = 0; k < outputs.size(); ++k) read(outputs[k], items[k % items.size()]);
}

std::vector<ExpectedOutput> read_expected(DiagnoseFlags& flags, std::deque<NpyFile>& files) {
  const InferOptions sizes = flags.model.options();
  if (!flags.path.empty() && !(flags.expected.empty() && flags.dtypes.empty()))
    throw UsageError("--model already says what is expected");
  if (flags.path.empty() && !(sizes.dims.empty() && sizes.input_shape.empty()))
    throw UsageError("--dims and --input-shape need --model");
  std::vector<ExpectedOutput> outputs;
  if (!flags.path.empty()) outputs = expected_outputs(Model::load(flags.path), sizes);
  using Item = const std::string&;
  read_each(
      "--expected", items_of(flags.expected), outputs, false,
      [](ExpectedOutput& output, Item text) { output.shape = parse_shape("--expected", text); });
  read_each("--reference", flags.references, outputs, false,
            [&](ExpectedOutput& output, Item path) {
              output.reference = files.emplace_back(path).view();
            });
  read_each(
      "--dtype", items_of(flags.dtypes), outputs, true,
      [](ExpectedOutput& output, Item text) { output.dtype = parse_dtype_flag("--dtype", text); });
  if (outputs.empty()) throw UsageError("give --expected, --model or --reference");
  return outputs;
}

std::vector<GotOutput> read_received(const DiagnoseFlags& flags, std::deque<BufferFile>& files) {
  std::vector<GotOutput> outputs;
  using Item = const std::string&;
  read_each("--got", items_of(flags.got), outputs, false, [](GotOutput& output, Item text) {
    if (text.find("-1") != std::string::npos)
      throw UsageError("--got has a dim of -1; aclmdlGetCurOutputDims gives the sizes that ran");
    output.shape = parse_shape("--got", text);
  });
  read_each("--data", flags.data, outputs, false, [&](GotOutput& output, Item path) {
    const BufferFile& file = files.emplace_back(path);
    output.data = file.bytes();
    if (file.array()) output.dtype = file.array()->dtype();
    if (file.array() && !output.shape) output.shape = file.array()->shape();
  });
  read_each("--bytes", items_of(flags.bytes), outputs, false, [](GotOutput& output, Item text) {
    output.bytes = parse_integer(without_commas(text));
    if (!output.bytes) throw UsageError("--bytes takes a whole number, not " + quote(text));
  });
  if (outputs.empty()) throw UsageError("give --got, --bytes or --data");
  read_each("--got-dtype", items_of(flags.got_dtypes), outputs, true,
            [](GotOutput& output, Item text) { output.dtype = parse_acl_dtype(text); });
  read_each("--format", items_of(flags.formats), outputs, true, [](GotOutput& output, Item text) {
    if (text != "-1" && !to_lower(text).ends_with("undefined")) output.format = parse_format(text);
  });
  read_each("--name", flags.names.size() == outputs.size() ? flags.names : items_of(flags.names),
            outputs, false, [](GotOutput& output, Item text) { output.name = text; });
  return outputs;
}

ExitStatus run(DiagnoseFlags& flags) {
  if (flags.data.empty() && !flags.references.empty())
    throw UsageError("--reference needs --data to compare with");
  std::deque<NpyFile> references;
  std::deque<BufferFile> buffers;
  const std::vector<ExpectedOutput> expected = read_expected(flags, references);
  return flags.output.show(diagnose(expected, read_received(flags, buffers)));
}

}  // namespace

Run diagnose_command(Flags& flags) {
  const auto typed = std::make_shared<DiagnoseFlags>();
  flags.list("--expected", typed->expected, "SHAPE",
             "The shape that the model defines; repeat it, and the others, for each output");
  flags.list("--dtype", typed->dtypes, "DTYPE", "The expected dtype; float32 by default");
  flags.text("--model", typed->path, "FILE", "Take both from this model, at --dims");
  typed->model.declare(flags);
  flags.list("--got", typed->got, "SHAPE", "The dims that came back");
  flags.list("--format", typed->formats, "FORMAT",
             "What aclmdlGetOutputFormat said, by name or number");
  flags.list("--name", typed->names, "NAME", "What aclmdlGetOutputNameByIndex said");
  flags.list("--bytes", typed->bytes, "N", "The size of the buffer");
  flags.list("--got-dtype", typed->got_dtypes, "DTYPE",
             "The dtype that came back, by name or ACL's number");
  flags.list("--data", typed->data, "FILE", "What came back, as raw bytes or a .npy file");
  flags.list("--reference", typed->references, "FILE.npy",
             "The right values, to settle it from the data");
  typed->output.declare(flags);
  return [typed] { return run(*typed); };
}

}  // namespace shapewright::cli
