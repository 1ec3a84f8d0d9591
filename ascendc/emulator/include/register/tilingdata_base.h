#pragma once

#include "register/op_impl_registry.h"
#include "shapewright/emulator/host/tiling_struct.h"

// Types and names cannot stand in parentheses.
// NOLINTBEGIN(bugprone-macro-parentheses)

#define BEGIN_TILING_DATA_DEF(Struct)           \
  class Struct : public ::optiling::TilingDef { \
   public:                                      \
    Struct() : ::optiling::TilingDef(#Struct) {}

#define TILING_DATA_FIELD_DEF(Type, field)                 \
  void set_##field(Type value) { field##_field_ = value; } \
  Type get_##field() const { return field##_field_; }      \
  Type field##_field_ = {};                                \
  bool field##_added_ = add_field(#field, &field##_field_, 0);

#define TILING_DATA_FIELD_DEF_ARR(Type, count, field)             \
  void set_##field(const Type* values) {                          \
    std::memmove(field##_field_, values, sizeof(field##_field_)); \
  }                                                               \
  Type* get_##field() const { return field##_field_; }            \
  mutable Type field##_field_[count] = {};                        \
  bool field##_added_ = add_field(#field, &field##_field_[0], count);

#define TILING_DATA_FIELD_DEF_STRUCT(Struct, field) \
  Struct field;                                     \
  bool field##_added_ = add_struct(#field, &field);

#define END_TILING_DATA_DEF \
  }                         \
  ;

#define REGISTER_TILING_DATA_CLASS(owner, Struct)                              \
  SHAPEWRIGHT_ON_LOAD = ::shapewright::emulator::host::register_tiling_struct( \
      #owner, ::shapewright::emulator::host::make_tiling_struct<Struct>);

// NOLINTEND(bugprone-macro-parentheses)
