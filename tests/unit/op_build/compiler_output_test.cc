#include "opkit/compile/compiler_output.h"

#include <gmock/gmock.h>

#include "opkit/compile/process.h"
#include "opkit/compile/toolchain.h"
#include "scratch.h"

namespace shapewright::opkit {
namespace {

using testing::HasSubstr;

// Stands for the emulator's headers, which are slow to compile.
constexpr const char* kOurHeader = R"(
namespace AscendC {
struct TPipe {};
template <class T> void Inner() { static_assert(sizeof(T) < 8, "shapewright: no 64-bit Add"); }
template <class T> void Add() { Inner<T>(); }
[[deprecated("shapewright: no arithmetic on half")]] inline void Half() {}
#define GET_DATA(name) int name = undeclared_variable
}
)";

class CompilerOutput : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    if (!find_program(GetParam())) GTEST_SKIP() << "not installed";
  }

  // The one diagnostic for `line`, which must be blamed.
  Diagnostic said_of(const std::string& line) const {
    const Setting compiler("CXX", GetParam());
    const Setting folder("SHAPEWRIGHT_CACHE", scratch.path("cache"));
    Toolchain toolchain({});
    const Cache& cache = toolchain.builder().cache();
    cache.store("ours.h", kOurHeader);
    const std::string source = scratch.write(
        "k.cpp", "#include \"ours.h\"\nusing namespace AscendC;\ntemplate <class T> void f() {\n" +
                     line + "\n}\nvoid g() { f<long>(); }\n");
    const Product product =
        toolchain.builder().make(toolchain.kernel_step(source, source, {cache.folder()}));
    const std::vector<Diagnostic> all = diagnostics_of(product, cache);
    EXPECT_EQ(all.size(), 1) << product.log;
    EXPECT_EQ(all.at(0).node, source + ":4") << product.log;
    return all.at(0);
  }

  Scratch scratch;
};

TEST_P(CompilerOutput, NamesACallThatIsLacking) {
  for (const char* line : {"AscendC::Matmul(1);", "Matmul(T());", "Matmul<T>(1);",
                           "AscendC::Matmul<T> product;", "TPipe().Matmul();"}) {
    const Diagnostic said = said_of(line);
    EXPECT_EQ(said.code, "unsupported-call") << line;
    EXPECT_THAT(said.message, HasSubstr("the emulator has no Matmul")) << line;
  }
}

TEST_P(CompilerOutput, LeavesTheUsersOwnSlipsAsTheyAre) {
  for (const char* line : {"int a = lenght;", "struct Mine {} mine; mine.Process();", "int a = ;"})
    EXPECT_EQ(said_of(line).code, "build-error") << line;
  EXPECT_THAT(said_of("#include \"lib/matmul.h\"").hint, HasSubstr("--include-dir"));
}

TEST_P(CompilerOutput, BlamesTheUsersLineForWhatHappensInOurs) {
  EXPECT_EQ(said_of("GET_DATA(a);").code, "build-error");
  const Diagnostic refused = said_of("Add<T>();");
  EXPECT_EQ(refused.code, "unsupported-call");
  EXPECT_EQ(refused.message, "no 64-bit Add");
  const Diagnostic warned = said_of("Half();");
  EXPECT_EQ(warned.severity, Severity::kWarning);
  EXPECT_EQ(warned.message, "no arithmetic on half");
}

INSTANTIATE_TEST_SUITE_P(Both, CompilerOutput, testing::Values("g++", "clang++-22"));

}  // namespace
}  // namespace shapewright::opkit
