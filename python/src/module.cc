#include <exception>
#include <new>

#include "arguments.h"
#include "arrays.h"
#include "bindings.h"
#include "shapewright/session.h"

namespace shapewright::python {
namespace {

void set_error(const char* kind, const char* message) {
  const nb::object type = nb::module_::import_("shapewright._errors").attr(kind);
  PyErr_SetObject(type.ptr(), to_str(message).ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const ArgumentTypeError& error) {
    set_error("ArgumentTypeError", error.what());
  } catch (const UsageError& error) {
    set_error("UsageError", error.what());
  } catch (const FileError& error) {
    set_error("FileError", error.what());
  } catch (const BackendError& error) {
    set_error("BackendError", error.what());
  } catch (const TimeoutError& error) {
    set_error("TimeoutError", error.what());
  } catch (const SizeOverflowError& error) {
    set_error("SizeOverflowError", error.what());
  } catch (const OutOfMemoryError& error) {
    set_error("OutOfMemoryError", error.what());
  } catch (const std::bad_alloc&) {
    set_error("OutOfMemoryError", "out of memory");
  } catch (const Error& error) {
    set_error("Error", error.what());
  } catch (const std::exception& error) {
    set_error("Error", (std::string("internal error: ") + error.what()).c_str());
  }
}

}  // namespace
}  // namespace shapewright::python

NB_MODULE(_core, module) {
  using namespace shapewright::python;
  // Results may well be alive at exit, and the library never prints.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  import_numpy();
  module.attr("version") = SHAPEWRIGHT_VERSION;
  bind_operators(module);
  bind_answer(module);
  bind_model(module);
  bind_diagnose(module);
  bind_op_test(module);
  bind_plan(module);
  bind_repair(module);
  bind_session(module);
  bind_rules(module);
  bind_traffic(module);
}
