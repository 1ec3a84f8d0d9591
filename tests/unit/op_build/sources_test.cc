#include "opkit/compile/sources.h"

#include <gmock/gmock.h>

#include "opkit/compile/glue.h"
#include "scratch.h"

namespace shapewright::opkit {
namespace {

using testing::ElementsAre;
using testing::UnorderedElementsAre;

class Finding : public testing::Test {
 protected:
  std::vector<std::string> names(const std::vector<Source>& sources) const {
    std::vector<std::string> all;
    for (const Source& source : sources)
      all.push_back(source.path.substr(scratch.path().size() + 1));
    return all;
  }
  Sources sources() const { return {scratch.path(), {}}; }
  std::string kernel(const char* family, const char* name) const {
    const std::optional<Source> source = sources().kernel(family, name, name);
    return source ? names({*source})[0] : "none";
  }
  KernelSource kernel_of(const std::string& text) const {
    return {{scratch.write("a.cpp", text + "\n__global__ void a(GM_ADDR x) {}"), {}}, "a", {}};
  }

  Scratch scratch;
};

TEST_F(Finding, HostFilesFitTheChip) {
  for (const char* name : {"def.cpp", "arch22/t.cpp", "arch20/t.cpp", "arch35/t.cpp", "part.cpp",
                           "op_api/a.cpp", "tests/t.cpp", "aclnn_a.cpp", ".#def.cpp"}) {
    scratch.write(std::string("op_host/") + name);
  }
  scratch.write("op_host/def.cpp", "#include \"part.cpp\"\n// #include \"arch22/t.cpp\"");
  scratch.write("op_graph/infer.cpp", "IMPL_OP(A).InferDataType(f);");
  scratch.write("op_graph/fusion.cpp");
  EXPECT_THAT(
      names(sources().host("ascend910b")),
      UnorderedElementsAre("op_host/def.cpp", "op_host/arch22/t.cpp", "op_graph/infer.cpp"));
  EXPECT_THAT(
      names(sources().host("ascend310p")),
      UnorderedElementsAre("op_host/def.cpp", "op_host/arch20/t.cpp", "op_graph/infer.cpp"));
}

TEST_F(Finding, OwnHeadersNamedFromTheRepositorysRoot) {
  scratch.write("math/a/op_host/a.cpp", "#include \"math/a/op_kernel/a.h\"");
  scratch.write("math/a/op_kernel/a.h");
  const Source source = Sources(scratch.path("math/a"), {}).host("ascend910b").at(0);
  EXPECT_THAT(source.include_dirs, testing::Contains(scratch.path()));
  EXPECT_THAT(source.include_dirs, testing::Not(testing::Contains(scratch.path("math"))));
}

TEST_F(Finding, ANeighboursHeadersAndOwnOnesAfterAMove) {
  const Setting folder("SHAPEWRIGHT_CACHE", scratch.path("cache"));
  scratch.write("copy/op_host/a.cpp",
                "#include \"math/a/op_kernel/a_key.h\"\n#include \"b/op_kernel/common.h\"");
  scratch.write("copy/op_kernel/common.h");
  scratch.write("math/a/op_kernel/a_key.h");
  const std::string own = scratch.write("copy/op_kernel/a_key.h");
  const std::string neighbours = scratch.write("b/op_kernel/common.h");
  Sources moved(scratch.path("copy"), {});
  moved.forward_moved_headers(Cache());
  const Source source = moved.host("ascend910b").at(0);
  const std::vector<std::string> files = included_by(source.path, source.include_dirs).files;
  EXPECT_THAT(files, testing::IsSupersetOf({own, neighbours}));
  EXPECT_THAT(files, testing::Not(testing::Contains(scratch.path("copy/op_kernel/common.h"))));
}

TEST_F(Finding, AKernelByItsFileOrItsEntry) {
  scratch.write("one/op_host/a.cpp");
  scratch.write("two/op_host/b.cpp");
  for (const char* name : {"a.cpp", "a_apt.cpp", "arch20/a.cpp", "arch35/a.cpp"})
    scratch.write(std::string("one/op_kernel/") + name, "__global__ __aicore__ void a(GM_ADDR x);");
  scratch.write("two/op_kernel/b/b_kernel.cpp", "/* __global__ void c() */ __global__ void\nb ();");
  EXPECT_EQ(kernel("ascend910b", "a"), "one/op_kernel/a.cpp");
  EXPECT_EQ(kernel("ascend310p", "a"), "one/op_kernel/arch20/a.cpp");
  EXPECT_EQ(kernel("ascend910b", "b"), "two/op_kernel/b/b_kernel.cpp");
  EXPECT_EQ(kernel("ascend910b", "c"), "none");
}

TEST_F(Finding, TemplateKeysThatTheHostDoesNotInclude) {
  scratch.write("op_host/a.cpp", "#include \"a_key.h\"");
  scratch.write("op_kernel/a_key.h", "ASCENDC_TPL_ARGS_DECL(A, x)");
  scratch.write("op_kernel/b_key.h", "ASCENDC_TPL_ARGS_DECL(B, x)");
  EXPECT_THAT(names(sources().unseen_key_headers("ascend910b")), ElementsAre("op_kernel/b_key.h"));
}

TEST_F(Finding, VariantsShareGlueOnlyIfTheKernelCannotTell) {
  const wire::Variant one{
      .has_tiling_key = true, .tiling_key = 1, .macros = "#define DTYPE_X half\n"};
  wire::Variant other_dtype = one;
  other_dtype.macros = "#define DTYPE_X float\n";
  wire::Variant other_key = one;
  other_key.tiling_key = 2;
  const auto shares = [&](const std::string& text, const wire::Variant& other) {
    return kernel_of(text).glue(one) == kernel_of(text).glue(other);
  };
  scratch.write("deep.h", "DTYPE_X value;");
  EXPECT_TRUE(shares("// DTYPE_X\nDTYPE_X2 value;", other_dtype));
  EXPECT_FALSE(shares("#include \"deep.h\"", other_dtype));
  EXPECT_FALSE(shares("#define TYPE(n) DTYPE_##n", other_dtype));
  EXPECT_FALSE(shares("#include HEADER", other_dtype));
  EXPECT_TRUE(shares("if (TILING_KEY_IS(1))", other_key));
  EXPECT_FALSE(shares("if constexpr (TILING_KEY_IS(1))", other_key));
  EXPECT_FALSE(shares("#if TILING_KEY_VAR == 1", other_key));
}

TEST(SourceText, LaunchesAreLeftOutAndLinesStay) {
  EXPECT_EQ(without_launches("if (a) n::f<V<int>> <<<g(), 0>>> (h(x),\ny); k<<<1>>>();"),
            "if (a)                                 \n  ;           ;");
  for (const char* kept : {"printf(\"<<< %d >>>(\", a);", "// f<<<1>>>();", "f<<<1>>>", "<<<"})
    EXPECT_EQ(without_launches(kept), kept);
}

TEST_F(Finding, KeysThatAreTestedAtCompileTime) {
  EXPECT_THAT(kernel_of("#define WIDE 0x10\nconstexpr int kNarrow = 3;\n#if TILING_KEY_VAR == 7UL\n"
                        "if (TILING_KEY_IS(WIDE) || TILING_KEY_IS( kNarrow ))")
                  .compile_time_keys(),
              ElementsAre(3, 7, 16));
}

}  // namespace
}  // namespace shapewright::opkit
