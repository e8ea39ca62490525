// glyphd_engine._native. _native.pyi gives its types, and the Python around it checks the arguments.
#include <pthread.h>

#include "client/python-engine/native/calls.h"

namespace glyphd::python {
namespace {

void RaiseAsPythonError(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const nb::object raised =
        nb::module_::import_("glyphd._errors").attr("from_reply")(ToText(Name(error.Kind())), ToText(error.what()));
    PyErr_SetObject(raised.type().ptr(), raised.ptr());
  }
}

}  // namespace

NB_MODULE(_native, module) {
  nb::set_leak_warnings(false);  // What a daemon thread holds is never freed
  nb::register_exception_translator(RaiseAsPythonError);
  pthread_atfork(nullptr, nullptr, NoteFork);
  module.attr("VERSION") = GLYPHD_VERSION;
  module.def("end_calls", EndCalls);
  BindMatcher(module);
  BindImages(module);
  BindReader(module);
}

}  // namespace glyphd::python
