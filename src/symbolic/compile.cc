#include "symbolic/compile.h"

#include <unordered_map>
#include <utility>

#include "symbolic/scope.h"

namespace shapewright {
namespace symbolic {
namespace {

class Emitter {
 public:
  void add_atom(const Atom* atom, const std::function<std::int64_t(std::int32_t)>& slot_of) {
    std::uint32_t result = 0;
    if (atom->op == Opcode::kSymbol) {
      result = emit({.op = Opcode::kSymbol, .immediate = slot_of(atom->summary.first_symbol)});
    } else if (atom->op == Opcode::kSelect) {
      result = emit({atom->op, of(atom->args[0]), of(atom->args[1]), of(atom->args[2])});
    } else {
      result = of(atom->args[0]);
      if (atom->args.size() == 1) result = emit({atom->op, result, result, result});
      for (const Expr arg : std::span(atom->args).subspan(1)) {
        result = emit({atom->op, result, of(arg), result});
      }
    }
    registers_.emplace(atom->expr, result);
  }

  /// The register of a formula whose atoms have been added.
  std::uint32_t of(Expr e) {
    if (const auto found = registers_.find(e); found != registers_.end()) return found->second;
    std::uint32_t result = e.is_constant() ? emit({.immediate = offset_of(e)}) : of(offset_of(e));
    for (const Term& term : terms_of(e)) {
      std::uint32_t product = registers_.at(term.monomial->atoms[0]->expr);
      for (const Atom* atom : std::span(term.monomial->atoms).subspan(1)) {
        product = emit({Opcode::kMultiply, product, registers_.at(atom->expr), product});
      }
      result = emit({Opcode::kAddScaled, result, product, result, term.coefficient});
    }
    registers_.emplace(e, result);
    return result;
  }

  std::vector<program::Instruction> take_code() { return std::move(code_); }

 private:
  std::uint32_t emit(program::Instruction instruction) {
    code_.push_back(instruction);
    return static_cast<std::uint32_t>(code_.size() - 1);
  }

  std::vector<program::Instruction> code_;
  std::unordered_map<Expr, std::uint32_t, ExprHash> registers_;
};

}  // namespace

Compiled compile(std::span<const Expr> formulas,
                 const std::function<std::int64_t(std::int32_t symbol)>& slot_of) {
  Emitter emitter;
  for (const Atom* atom : atoms_in(formulas)) emitter.add_atom(atom, slot_of);
  Compiled compiled;
  for (const Expr formula : formulas) compiled.results.push_back(emitter.of(formula));
  compiled.code = emitter.take_code();
  return compiled;
}

}  // namespace symbolic

std::optional<std::int64_t> evaluate(Expr expr, const Dims& dims) {
  if (expr.is_constant()) return expr.constant();
  std::vector<std::int64_t> sizes;
  const symbolic::Compiled compiled = symbolic::compile({&expr, 1}, [&](std::int32_t symbol) {
    const auto found = dims.find(symbolic::sum_of(expr)->scope->symbol_at(symbol).name);
    sizes.push_back(found == dims.end() ? program::kUndefined : found->second);
    return std::ssize(sizes) - 1;
  });
  std::vector<std::int64_t> registers(compiled.code.size());
  program::run(compiled.code, sizes, registers);
  const std::int64_t result = registers[compiled.results[0]];
  return result == program::kUndefined ? std::nullopt : std::optional(result);
}

}  // namespace shapewright
