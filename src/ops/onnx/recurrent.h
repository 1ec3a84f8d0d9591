#pragma once

#include "ops/op_table.h"

namespace shapewright {

/// How the input and recurrence weights of a recurrent layer are stored.
enum class WeightOrder : std::uint8_t { kGatesFirst, kGatesLast };

/// The rule of a layer with `gates` gates, whose ports are the first ones of LSTM.
void infer_recurrent(OpContext& op, std::int64_t gates, WeightOrder order);
/// Its axis roles.
void pad_recurrent(padding::Context& pad);

}  // namespace shapewright
