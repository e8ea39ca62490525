// qpdf's headers, in a form that Clang can compile.
#pragma once

#include <qpdf/DLL.h>

// qpdf 11.3's JSON.hh destroys a vector of an incomplete type, which Clang refuses in C++20. Nothing here uses JSON.
#if defined(__clang__) && QPDF_MAJOR_VERSION == 11 && QPDF_MINOR_VERSION <= 3
#define JSON_HH
class JSON;
#endif

#include <qpdf/Pipeline.hh>
#include <qpdf/QPDF.hh>
#include <qpdf/QPDFMatrix.hh>
#include <qpdf/QPDFPageDocumentHelper.hh>
#include <qpdf/QPDFPageObjectHelper.hh>
#include <qpdf/QPDFWriter.hh>
