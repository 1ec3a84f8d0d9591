#include "shapewright/acl.h"
namespace shapewright {
std::shared_ptr<Backend> acl_backend(const std::string&, const AclOptions&) {
  throw BackendError("draft");
}
}  // namespace shapewright
