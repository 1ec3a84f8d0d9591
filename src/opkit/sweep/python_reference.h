#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <string>

#include "opkit/compile/built_operator.h"
#include "opkit/sweep/reference.h"
#include "opkit/sweep/test_description.h"

namespace shapewright::opkit::test {

/// NumPy functions, run by reference_server.py in one child process.
class PythonReference {
 public:
  /// Finds an interpreter with NumPy, trying `preferred` first. Throws Error.
  explicit PythonReference(const std::string& preferred);
  PythonReference(const PythonReference&) = delete;
  PythonReference& operator=(const PythonReference&) = delete;
  ~PythonReference();

  /// Throws FileError.
  void load(const ReferenceSpec& reference);
  /// Threads take turns. Outputs in bfloat16 come back as float32.
  Expected call(const ReferenceSpec& reference, const Description& op, const Call& call,
                double seconds);

 private:
  class Server;

  std::mutex mutex_;
  /// Null after it has crashed or hung.
  std::unique_ptr<Server> server_;
};

}  // namespace shapewright::opkit::test
