#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "io/ge/model.h"
#include "io/ge/source.h"
#include "shapewright/inspect.h"

// One reader for each kind of file. `head` is the start of a file's text. All throw FileError.

namespace shapewright::inspection {

/// Recognises and reads a file. For a source model, only `kind` and `path` are set.
InspectResult read_file(ge_ir::Source& source, const TableOptions& table);
/// The file in a folder of dumps or profiles that says most. Adds a note on the choice.
std::string choose_in_folder(const std::string& folder, std::vector<Diagnostic>& notes);

InspectResult describe_graph(const ge_ir::Model& model, InspectedKind kind);
/// Sets the gears, and the shapes of the inputs and outputs in each. `inputs` made result.inputs.
void add_gears(const ge_ir::Graph& root, const std::vector<const ge_ir::Op*>& inputs,
               InspectResult& result);

bool is_mindspore_dump(std::string_view head);
InspectResult read_mindspore_dump(ge_ir::Source& source);

bool is_profile(std::string_view head);
InspectResult read_profile(const std::string& path, const TableOptions& options);

bool is_precheck(std::string_view head);
InspectResult read_precheck(ge_ir::Source& source);

/// Empty if no line is one of ATC's or CANN's.
std::optional<InspectResult> read_log(ge_ir::Source& source);

}  // namespace shapewright::inspection
