// qpdf: its headers, in a form that Clang can compile, and the one way to call it.
#pragma once

#include <qpdf/DLL.h>

// qpdf 11.3's JSON.hh destroys a vector of an incomplete type, which Clang refuses in C++20. Nothing here uses JSON.
#if defined(__clang__) && QPDF_MAJOR_VERSION == 11 && QPDF_MINOR_VERSION <= 3
#define JSON_HH
class JSON;
#endif

#include <clocale>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

#include <qpdf/Pipeline.hh>
#include <qpdf/QPDF.hh>
#include <qpdf/QPDFMatrix.hh>
#include <qpdf/QPDFPageObjectHelper.hh>
#include <qpdf/QPDFWriter.hh>

#include "ocr/base/refuse.h"

namespace glyphd::reader {

using PdfObject = QPDFObjectHandle;

// Runs `work`, and makes qpdf's errors ours. qpdf reads numbers by the thread's locale, so that is "C" meanwhile.
template <typename Work>
auto WithQpdf(std::string_view what, Work work) try {
  static const locale_t kPlain = newlocale(LC_ALL_MASK, "C", nullptr);  // NOLINT(*-misplaced-const)
  const std::unique_ptr<std::remove_pointer_t<locale_t>, locale_t (*)(locale_t)> earlier(uselocale(kPlain), uselocale);
  return work();
} catch (const Error&) {
  throw;
} catch (const QPDFExc& error) {
  if (error.getErrorCode() == qpdf_e_password) {
    RefuseInput("the PDF is encrypted: open it with `qpdf --password=PASSWORD --decrypt FILE plain.pdf`");
  }
  RefuseInput("{} is damaged or cut short ({:.200})", what, error.getMessageDetail());
} catch (const std::exception& error) {
  RefuseInput("{} cannot be read ({:.200})", what, error.what());
}

// Null where there is no such key, or no dictionary.
inline PdfObject KeyOf(PdfObject object, const std::string& key) {
  if (object.isStream()) object = object.getDict();
  return object.isDictionary() ? object.getKey(key) : PdfObject::newNull();
}

}  // namespace glyphd::reader
