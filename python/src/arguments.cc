#include "arguments.h"

#include <cmath>

#include <fmt/core.h>

namespace shapewright::python {

void refuse(nb::handle value, std::string_view name, std::string_view wanted) {
  if (PyErr_Occurred() != nullptr && PyErr_ExceptionMatches(PyExc_Exception) == 0)
    throw nb::python_error();
  PyErr_Clear();
  throw ArgumentTypeError(
      fmt::format("{} takes {}, not {}", name, wanted, Py_TYPE(value.ptr())->tp_name));
}

bool is_text(nb::handle value) { return PyUnicode_Check(value.ptr()); }

bool is_path(nb::handle value) { return is_text(value) || nb::hasattr(value, "__fspath__"); }

bool is_mapping(nb::handle value) {
  return PyDict_Check(value.ptr()) || nb::hasattr(value, "items");
}

bool as_flag(nb::handle value, std::string_view name) {
  if (!PyBool_Check(value.ptr())) refuse(value, name, "True or False");
  return value.ptr() == Py_True;
}

std::int64_t as_integer(nb::handle value, std::string_view name) {
  int overflow = 0;
  const std::int64_t number = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
  if (overflow != 0) throw SizeOverflowError(fmt::format("{} does not fit in 64 bits", name));
  if (number == -1 && PyErr_Occurred() != nullptr) refuse(value, name, "a whole number");
  return number;
}

double as_real(nb::handle value, std::string_view name) {
  const double number = PyFloat_AsDouble(value.ptr());
  if (number != -1 || PyErr_Occurred() == nullptr) return number;
  if (!PyLong_Check(value.ptr())) refuse(value, name, "a number");
  PyErr_Clear();
  throw SizeOverflowError(fmt::format("{} does not fit in float64", name));
}

Scalar as_scalar(nb::handle value, std::string_view name) {
  if (PyIndex_Check(value.ptr()) != 0) {
    int overflow = 0;
    const std::int64_t number = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
    if (overflow == 0 && (number != -1 || PyErr_Occurred() == nullptr)) return number;
    // It would round to the least int64, and then pass for that.
    if (overflow < 0 && as_real(value, name) == -0x1p63) return std::nextafter(-0x1p63, -0x1p64);
    // An array of one float offers __index__ too, and then refuses.
    PyErr_Clear();
  }
  return as_real(value, name);
}

std::string as_text(nb::handle value, std::string_view name) {
  if (!is_text(value)) refuse(value, name, "a string");
  Py_ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(value.ptr(), &size);
  if (text != nullptr) return {text, static_cast<std::size_t>(size)};
  PyErr_Clear();
  throw UsageError(fmt::format("{} is not valid Unicode", name));
}

std::string as_path(nb::handle value, std::string_view name) {
  if (!is_path(value)) refuse(value, name, "a path");
  PyObject* encoded = nullptr;
  if (PyUnicode_FSConverter(value.ptr(), static_cast<void*>(&encoded)) == 0) {
    PyErr_Clear();
    throw UsageError(fmt::format("{} is not a path that a file can have", name));
  }
  return nb::steal<nb::bytes>(encoded).c_str();
}

std::vector<nb::object> as_items(nb::handle value, std::string_view name) {
  if (is_text(value) || PyBytes_Check(value.ptr())) refuse(value, name, "a sequence");
  const nb::object iterator = nb::steal(PyObject_GetIter(value.ptr()));
  if (!iterator.is_valid()) refuse(value, name, "a sequence");
  std::vector<nb::object> items;
  while (PyObject* item = PyIter_Next(iterator.ptr())) items.push_back(nb::steal(item));
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  return items;
}

std::vector<std::pair<std::string, nb::object>> as_entries(nb::handle value,
                                                           std::string_view name) {
  if (!is_mapping(value)) refuse(value, name, "a dict");
  std::vector<std::pair<std::string, nb::object>> entries;
  for (const nb::object& entry : as_items(value.attr("items")(), name))
    entries.emplace_back(as_text(entry[0], fmt::format("a key of {}", name)), entry[1]);
  return entries;
}

std::vector<std::string> as_texts(nb::handle value, std::string_view name) {
  std::vector<std::string> texts;
  for (const nb::object& item : as_items(value, name)) texts.push_back(as_text(item, name));
  return texts;
}

std::vector<std::string> as_names(nb::handle value, std::string_view name) {
  return is_text(value) ? std::vector{as_text(value, name)} : as_texts(value, name);
}

Sizes as_sizes(nb::handle value, std::string_view name) {
  if (PyIndex_Check(value.ptr()) != 0 && PySequence_Check(value.ptr()) == 0)
    return {as_integer(value, name)};
  Sizes sizes;
  for (const nb::object& item : as_items(value, name)) sizes.push_back(as_integer(item, name));
  return sizes;
}

nb::str to_str(std::string_view text) {
  PyObject* decoded =
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace");
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(decoded);
}

nb::list to_list(std::span<const std::string> texts) {
  nb::list list;
  for (const std::string& text : texts) list.append(to_str(text));
  return list;
}

nb::tuple to_tuple(std::span<const std::int64_t> sizes) {
  nb::list list;
  for (const std::int64_t size : sizes) list.append(size);
  return nb::tuple(list);
}

}  // namespace shapewright::python
