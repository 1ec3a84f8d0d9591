// A program of its own, because it replaces operator new.

#include <array>
#include <cstdlib>
#include <new>

#include <gtest/gtest.h>

#include "io/proto.h"
#include "shapewright/shapewright.h"

namespace {

std::size_t allocations = 0;

}  // namespace

[[gnu::noinline]] void* operator new(std::size_t size) {
  ++allocations;
  if (void* memory = std::malloc(size == 0 ? 1 : size)) return memory;
  throw std::bad_alloc();
}

[[gnu::noinline]] void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  ++allocations;
  return std::malloc(size == 0 ? 1 : size);
}

[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }

[[gnu::noinline]] void operator delete(void* memory, std::size_t /*size*/) noexcept {
  std::free(memory);
}

namespace shapewright::test {
namespace {

TEST(ShapeProgram, RunsWithoutAllocating) {
  const std::size_t at_start = allocations;
  const Model pair = Model::from_bytes(model(node("Add", {"x", "y"}, {"z"}) +
                                             input("x", tensor_type(kFloat, {"a"})) +
                                             input("y", tensor_type(kFloat, {"b"})) + output("z")));
  ShapeProgram program = compile(pair.infer());
  const std::size_t z = program.tensor_index("z");
  const std::size_t before = allocations;
  std::int64_t sum = 0;
  for (std::int64_t b = 1; b <= 8; ++b) {
    if (program.run(std::array<std::int64_t, 2>{4, b}) == nullptr) sum += program.shape(z)->front();
  }
  const std::size_t after = allocations;
  EXPECT_GT(before, at_start);
  EXPECT_EQ(after, before);
  EXPECT_EQ(sum, 4 + 4);
}

}  // namespace
}  // namespace shapewright::test
