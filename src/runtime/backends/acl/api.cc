// Loading ACL, and putting its failures into words.

#include "runtime/backends/acl/api.h"

#include <algorithm>
#include <cstdlib>
#include <vector>

#include <fmt/core.h>

#include "base/text.h"
#include "shapewright/backend.h"
#include "shapewright/explain.h"

namespace shapewright::acl {
namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::vector<std::string> places(const std::string& chosen) {
  if (!chosen.empty()) return {chosen};
  if (const std::string named = variable("SHAPEWRIGHT_ACL"); !named.empty()) return {named};
  const std::string home = variable("ASCEND_HOME_PATH");
  std::vector<std::string> paths;
  // The second is to replace the first. The runtime's functions are found in its dependencies.
  for (const char* name : {"libascendcl.so", "libacl_mdl.so"}) {
    paths.emplace_back(name);
    if (!home.empty()) paths.push_back(fmt::format("{}/lib64/{}", home, name));
  }
  return paths;
}

SharedLibrary load(const std::string& chosen) {
  SharedLibrary library(places(chosen));
  if (!library.problem().empty()) {
    throw BackendError(fmt::format(
        "cannot load ACL: {}; source CANN's set_env.sh, or name libascendcl.so in SHAPEWRIGHT_ACL",
        printable(library.problem())));
  }
  return library;
}

}  // namespace

Api::Api(const std::string& library, std::string subject)
    : library_(load(library)), subject_(std::move(subject)) {}

void Api::lacks(const char* name) const {
  throw BackendError(fmt::format("{} is not ACL, or is too old a release: it has no {}",
                                 quote(library_.path()), name));
}

void Api::fail(std::string_view what) const {
  std::string message = fmt::format("ACL failed on {}: {}", subject_, what);
  if (const char* recent = aclGetRecentErrMsg()) {
    for (const std::string_view line : split(recent, '\n')) {
      if (!line.empty()) message += "\n  " + printable(line);
    }
  }
  throw BackendError(message);
}

void Api::expect(const char* function, aclError code) const {
  if (code == ACL_SUCCESS) return;
  const std::optional<Explanation> known = explain(std::to_string(code));
  fail(fmt::format("{} returned {} ({})", function, code,
                   known ? known->name + ": " + known->meaning : "see aclError in CANN's manual"));
}

}  // namespace shapewright::acl
