#pragma once

// The wording of findings.

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>

#include "shapewright/emulator/kernel/values.h"

namespace shapewright::emulator::kernel {

/// Text or a number. It owns nothing, so a list of them is free until it is joined.
class Word {
 public:
  Word(const char* text) : text_(text) {}
  Word(std::string_view text) : text_(text) {}
  Word(const std::string& text) : text_(text) {}
  template <class T, std::enable_if_t<std::is_integral_v<T>, int> = 0>
  Word(T number) : number_(static_cast<std::int64_t>(number)), is_number_(true) {}

  void append_to(std::string& text) const;

 private:
  std::string_view text_;
  std::int64_t number_ = 0;
  bool is_number_ = false;
};

using Words = std::initializer_list<Word>;

std::string join(Words words);
/// "float16", "uint8".
std::string name_of(Type type);
/// "add.cpp:12".
std::string place_of(Site site);
/// "DataCopy at add.cpp:12".
std::string place_of(const Call& call);

// The device has no names at run time, so these read them from the source. They are empty if the
// file is gone.

/// The first argument of the call. `earlier` calls were made at its line, which may have several.
std::string first_argument(const Call& call, int earlier);
/// The object whose method is called.
std::string object_of(const Call& call);
/// The variable that the line declares or assigns to.
std::string variable_at(Site site);

}  // namespace shapewright::emulator::kernel
