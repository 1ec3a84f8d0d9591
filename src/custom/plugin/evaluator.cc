#include "custom/plugin/evaluator.h"

#include <utility>

#include "symbolic/compile.h"

namespace shapewright::custom {

Evaluator::Evaluator(Expr formula) {
  symbolic::Compiled compiled =
      symbolic::compile({&formula, 1}, [](std::int32_t symbol) { return symbol; });
  code_ = std::move(compiled.code);
  registers_.resize(code_.size());
  result_ = compiled.results[0];
}

std::int64_t Evaluator::operator()(const Point& point) {
  program::run(code_, point, registers_);
  return registers_[result_];
}

}  // namespace shapewright::custom
