#include "symbolic/print.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "symbolic/algebra.h"

namespace shapewright {
namespace symbolic {
namespace {

// Python's parser gives up at 200 nested parentheses, and a level of ours can take two.
constexpr std::uint32_t kMaxPrintedDepth = 64;
constexpr std::uint32_t kMaxPrintedSize = 4000;

bool is_spelled_out(const Atom* defined) {
  return defined->summary.full_size <= kMaxPrintedSize &&
         defined->summary.full_depth <= kMaxPrintedDepth;
}

/// How tightly a text binds, as in Python.
enum class Level : std::uint8_t { kChoice, kOr, kAnd, kCompare, kSum, kQuotient, kProduct, kAtom };

struct Text {
  std::string text;
  Level level = Level::kAtom;

  std::string at(Level needed) const { return level < needed ? "(" + text + ")" : text; }
};

Text binary(const Text& a, std::string_view op, const Text& b, Level level) {
  const bool is_product = level == Level::kProduct || level == Level::kQuotient;
  const Level right = is_product ? Level::kAtom : static_cast<Level>(static_cast<int>(level) + 1);
  return {fmt::format("{} {} {}", a.at(level), op, b.at(right)), level};
}

Text choice(const Text& if_true, const Text& condition, const Text& if_false) {
  return {fmt::format("{} if {} else {}", if_true.at(Level::kOr), condition.at(Level::kOr),
                      if_false.text),
          Level::kChoice};
}

Text call(std::string_view function, const std::vector<Text>& args) {
  std::string text = std::string(function) + "(";
  for (const Text& arg : args) text += (&arg == args.data() ? "" : ", ") + arg.text;
  return {text + ")"};
}

/// A coefficient times something, in a sum.
struct Addend {
  std::int64_t coefficient;
  Text text;
};

Text join(std::vector<Addend> addends, std::int64_t offset) {
  if (offset != 0 || addends.empty()) addends.push_back({offset, {}});
  std::ranges::stable_partition(addends, [](const Addend& a) { return a.coefficient > 0; });
  Text result;
  for (const auto& [coefficient, text] : addends) {
    const std::string digits = std::to_string(coefficient).substr(coefficient < 0 ? 1 : 0);
    Text part = text.text.empty() ? Text{digits} : text;
    if (digits != "1" && !text.text.empty()) {
      part = {digits + " * " + text.at(Level::kProduct), Level::kProduct};
    }
    if (!result.text.empty()) {
      result = {
          result.at(Level::kSum) + (coefficient < 0 ? " - " : " + ") + part.at(Level::kQuotient),
          Level::kSum};
    } else {
      result = coefficient < 0 ? Text{"-" + part.at(Level::kProduct), Level::kSum} : part;
    }
  }
  return result;
}

class Printer {
 public:
  explicit Printer(bool is_short) : is_short_(is_short) {}

  Text integer(Expr e) const {
    auto [addends, offset] = addends_of(e);
    return join(std::move(addends), offset);
  }

  Text condition(Expr e) const {
    if (e.is_constant()) return {e == 0 ? "False" : "True"};
    const Atom* atom = as_atom(e);
    if (atom == nullptr || !is_boolean(atom))
      return binary(integer(e), "!=", {"0"}, Level::kCompare);
    if (atom->args.size() == 1) return comparison(atom);
    const bool is_and = atom->op == Opcode::kAnd;
    Text result{.level = is_and ? Level::kAnd : Level::kOr};
    for (const Expr arg : atom->args) {
      if (!result.text.empty()) result.text += is_and ? " and " : " or ";
      result.text += condition(arg).at(Level::kCompare);
    }
    return result;
  }

 private:
  // Recovers k * (x % d) from k*x - k*d*(x // d).
  std::pair<std::vector<Addend>, std::int64_t> addends_of(Expr e) const {
    std::vector<Term> rest(terms_of(e).begin(), terms_of(e).end());
    std::int64_t offset = offset_of(e);
    std::vector<Addend> remainders;
    for (const Term& term : terms_of(e)) {
      const std::optional<std::int64_t> d = constant_divisor(term.atom());
      if (!d || term.coefficient % *d != 0 || std::ranges::count(rest, term) == 0) continue;
      const Expr x = term.atom()->args[0];
      const std::int64_t k = -term.coefficient / *d;
      const auto is_present = [&](const Term& t) {
        const auto found = std::ranges::find(rest, t.monomial, &Term::monomial);
        return found != rest.end() && found->coefficient % k == 0 &&
               found->coefficient / k == t.coefficient;
      };
      if (!std::ranges::all_of(terms_of(x), is_present) || std::abs(offset / 4) > kInt64Max / 16) {
        continue;
      }
      std::erase_if(rest, [&](const Term& t) {
        return t == term || std::ranges::count(terms_of(x), t.monomial, &Term::monomial) > 0;
      });
      offset -= k * offset_of(x);
      remainders.push_back({k, binary(operand(x), "%", integer(*d), Level::kQuotient)});
    }
    std::vector<Addend> addends;
    for (const Term& term : rest) {
      Text product = atom(term.monomial->atoms[0]);
      for (const Atom* factor : std::span(term.monomial->atoms).subspan(1)) {
        product = binary(product, "*", atom(factor), Level::kProduct);
      }
      addends.push_back({term.coefficient, product});
    }
    addends.insert(addends.end(), remainders.begin(), remainders.end());
    return {addends, offset};
  }

  Text operand(Expr e) const { return {integer(e).at(Level::kAtom)}; }

  Text comparison(const Atom* test) const {
    auto [addends, offset] = addends_of(test->args[0]);
    std::vector<Addend> left;
    std::vector<Addend> right;
    for (Addend& addend : addends) {
      (addend.coefficient > 0 ? left : right)
          .push_back({std::abs(addend.coefficient), addend.text});
    }
    const bool is_order = test->op == Opcode::kNonNegative;
    std::string_view op = test->op == Opcode::kZero ? "==" : "!=";
    if (left.empty() || (!is_order && right.size() == 1 && left.size() > 1)) {
      return binary(join(right, 0), is_order ? "<=" : op, join(left, offset), Level::kCompare);
    }
    if (is_order) op = ">=";
    if (offset == kInt64Min) return binary(integer(test->args[0]), op, {"0"}, Level::kCompare);
    if (is_order && offset == -1 && !right.empty()) {
      return binary(join(left, 0), ">", join(right, 0), Level::kCompare);
    }
    return binary(join(left, 0), op, join(right, -offset), Level::kCompare);
  }

  std::vector<Text> integers(std::span<const Expr> args) const {
    std::vector<Text> texts;
    for (const Expr arg : args) texts.push_back(integer(arg));
    return texts;
  }

  Text atom(const Atom* a) const {
    const std::span<const Expr> args = a->args;
    switch (a->op) {
      case Opcode::kSymbol: {
        const Symbol& symbol = sum_of(a->expr)->scope->symbol_at(a->summary.first_symbol);
        return {symbol.origin == Origin::kUnknown ? "?" : symbol.name};
      }
      case Opcode::kCopy:
        return is_spelled_out(a) ? integer(args[0]) : Text{definition_name(a)};
      case Opcode::kFloorDiv:
        if (args[1].is_constant() && offset_of(args[0]) == offset_of(args[1]) - 1) {
          const Text x = operand(without_offset(args[0]));
          return call("ceil", {binary(x, "/", integer(args[1]), Level::kQuotient)});
        }
        return binary(operand(args[0]), "//", integer(args[1]), Level::kQuotient);
      case Opcode::kMin:
      case Opcode::kMax:
        return call(a->op == Opcode::kMin ? "min" : "max", integers(args));
      case Opcode::kBroadcast:
        return is_short_ ? call("broadcast", integers(args)) : first_not_one(args);
      case Opcode::kSelect:
        return choice(integer(args[1]), condition(args[0]), integer(args[2]));
      case Opcode::kTruncate:
        return truncation(args[0]);
      case Opcode::kRealLess:
        return choice({"1"}, binary(real(args[0]), "<", real(args[1]), Level::kCompare), {"0"});
      default:
        return is_boolean(a) ? choice({"1"}, condition(a->expr), {"0"}) : real(a->expr);
    }
  }

  Text first_not_one(std::span<const Expr> args) const {
    Text first = integer(args[0]);
    if (args.size() == 1) return first;
    const Text test = binary({first.at(Level::kSum)}, "!=", {"1"}, Level::kCompare);
    return choice(first, test, first_not_one(args.subspan(1)));
  }

  Text truncation(Expr bits) const {
    Text x = real(bits);
    if (as_atom(bits, Opcode::kRealFloor) != nullptr ||
        as_atom(bits, Opcode::kRealCeil) != nullptr) {
      return x;
    }
    if (declared_range(bits, true).lo >= 0) return call("floor", {x});
    return choice(call("floor", {x}), binary(x, ">=", {"0"}, Level::kCompare), call("ceil", {x}));
  }

  // `is_rounded` says that f32() is applied next, so that an exact quotient does no harm. In the
  // short form, one f32() stands for the rounding of every step inside it.
  Text real(Expr bits, bool is_rounded = false) const {
    const bool in_f32 = is_short_ && is_rounded;
    const auto inner = [&](Expr arg) { return real(arg, in_f32); };
    const Atom* a = as_atom(bits);
    if (a == nullptr) return number(program::from_bits(offset_of(bits)), in_f32);
    const std::span<const Expr> args = a->args;
    const auto pair = [&](std::string_view op, Level level) {
      return binary(inner(args[0]), op, inner(args[1]), level);
    };
    switch (a->op) {
      case Opcode::kToReal:
        return integer(args[0]);
      case Opcode::kRound32:
        return in_f32 ? inner(args[0]) : call("f32", {real(args[0], true)});
      case Opcode::kRealAdd:
        return pair("+", Level::kSum);
      case Opcode::kRealSub:
        return pair("-", Level::kSum);
      case Opcode::kRealMul:
        return pair("*", Level::kQuotient);
      case Opcode::kRealDiv:
        if (is_rounded || is_short_) return pair("/", Level::kQuotient);
        return binary({"1.0"}, "*", pair("/", Level::kQuotient), Level::kQuotient);
      case Opcode::kRealMin:
      case Opcode::kRealMax:
        return call(a->op == Opcode::kRealMin ? "min" : "max", {inner(args[0]), inner(args[1])});
      case Opcode::kRealSqrt:
        return call("sqrt", {inner(args[0])});
      case Opcode::kRealFloor:
      case Opcode::kRealCeil:
        return call(a->op == Opcode::kRealFloor ? "floor" : "ceil", {inner(args[0])});
      default:
        return atom(a);
    }
  }

  static Text number(double x, bool in_f32) {
    if (std::isnan(x)) return {"1e999 - 1e999", Level::kSum};
    if (std::isinf(x)) return {x > 0 ? "1e999" : "-1e999", Level::kSum};
    const std::string full = fmt::format("{}", x);
    if (std::fabs(x) < 1e38 && static_cast<float>(x) == x) {
      const std::string brief = fmt::format("{}", static_cast<float>(x));
      if (brief != full) return in_f32 && x > 0 ? Text{brief} : call("f32", {{brief}});
    }
    return {full, x < 0 ? Level::kSum : Level::kAtom};
  }

  bool is_short_;
};

std::string integer_text(Expr e, bool is_short) {
  if (e.is_constant()) return std::to_string(offset_of(e));
  return e.is_known() ? Printer(is_short).integer(e).text : "?";
}

std::string shape_text(const Shape& shape, bool is_short) {
  std::string text = "[";
  for (const Expr& dim : shape) {
    text += (&dim == shape.data() ? "" : ", ") + integer_text(dim, is_short);
  }
  return text + "]";
}

}  // namespace

std::string to_short_string(Expr e) { return integer_text(e, true); }

std::string to_short_string(Condition condition) {
  return Printer(true).condition(condition.value()).text;
}

std::string to_short_string(const Shape& shape) { return shape_text(shape, true); }

std::vector<const Atom*> named_definitions(std::span<const Expr> formulas) {
  std::vector<const Atom*> atoms = atoms_in(formulas, is_spelled_out);
  std::erase_if(atoms, [](const Atom* atom) { return atom->op != Opcode::kCopy; });
  return atoms;
}

std::vector<const Atom*> names_in(Expr e) {
  std::vector<const Atom*> names;
  const auto is_name = [&](const Atom* atom) {
    const bool is_one =
        atom->op == Opcode::kSymbol || (atom->op == Opcode::kCopy && !is_spelled_out(atom));
    if (is_one) names.push_back(atom);
    return is_one;
  };
  atoms_in({&e, 1}, is_name);
  std::ranges::sort(names, {}, &Atom::id);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

std::string definition_name(const Atom* defined) { return fmt::format("_def{}", defined->id); }

}  // namespace symbolic

std::string to_string(Expr expr) { return symbolic::integer_text(expr, false); }

std::string to_string(Condition condition) {
  return symbolic::Printer(false).condition(condition.value()).text;
}

std::string to_string(const Shape& shape) { return symbolic::shape_text(shape, false); }

}  // namespace shapewright
