#pragma once

namespace shapewright::runner {

/// From now on a crash, a call of exit() or a missed deadline prints the stack and ends the
/// process, as does the closing of `socket`'s other end. Call it on the main thread.
void start_guard(int socket);
/// Lets the calling thread report an overflow of its stack.
void guard_this_thread();
/// How much longer the main thread may compute, and how much time may pass. 0 is no limit.
void set_deadline(double processor_seconds, double seconds);

}  // namespace shapewright::runner
