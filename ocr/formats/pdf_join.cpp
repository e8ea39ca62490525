#include "ocr/formats/pdf_join.h"

#include <set>

#include "ocr/image/qpdf.h"

#include <qpdf/QPDFEmbeddedFileDocumentHelper.hh>
#include <qpdf/QPDFOutlineDocumentHelper.hh>

namespace glyphd::reader {
namespace {

// Made, from its text, where it is not there.
PdfObject MadeKey(PdfObject owner, const char* key, const char* text) {
  const PdfObject empty = PdfObject::parse(text);
  if (owner.getKey(key).getTypeCode() != PdfObject(empty).getTypeCode()) owner.replaceKey(key, empty);
  return owner.getKey(key);
}

std::vector<PdfObject> ItemsOf(PdfObject array) {
  return array.isArray() ? array.getArrayAsVector() : std::vector<PdfObject>();
}

void AppendLayers(QPDF& document, QPDF& other) {
  const PdfObject layers = KeyOf(other.getRoot(), "/OCProperties");
  const bool start_off = KeyOf(KeyOf(layers, "/D"), "/BaseState").isNameAndEquals("/OFF");
  std::set<QPDFObjGen> switched;
  for (const PdfObject& layer : ItemsOf(KeyOf(KeyOf(layers, "/D"), start_off ? "/ON" : "/OFF")))
    switched.insert(layer.getObjGen());
  for (const PdfObject& layer : ItemsOf(KeyOf(layers, "/OCGs"))) {
    if (!layer.isIndirect()) continue;
    const PdfObject ours = MadeKey(document.getRoot(), "/OCProperties", "<<>>");
    const bool off = start_off != switched.contains(layer.getObjGen());
    MadeKey(ours, "/OCGs", "[]").appendItem(document.copyForeignObject(layer));
    MadeKey(MadeKey(ours, "/D", "<<>>"), off ? "/OFF" : "/ON", "[]").appendItem(document.copyForeignObject(layer));
  }
}

// The names of places belong to their own document, so a link or a bookmark is given its place itself, or none.
void SpellOutPlace(const PdfObject& link, QPDFOutlineDocumentHelper& names) {
  const auto spell_out = [&](PdfObject owner, const char* key) {
    PdfObject name = KeyOf(owner, key);
    if (!name.isName() && !name.isString()) return;
    PdfObject place = names.resolveNamedDest(name);
    owner.replaceKey(key, place.isArray() ? place : KeyOf(place, "/D"));
  };
  spell_out(link, "/Dest");
  if (KeyOf(KeyOf(link, "/A"), "/S").isNameAndEquals("/GoTo")) spell_out(KeyOf(link, "/A"), "/D");
}

void SpellOutPlaces(std::vector<QPDFOutlineObjectHelper> bookmarks, QPDFOutlineDocumentHelper& names) {
  for (QPDFOutlineObjectHelper& bookmark : bookmarks) {
    SpellOutPlace(bookmark.getObjectHandle(), names);
    SpellOutPlaces(bookmark.getKids(), names);
  }
}

void AppendAttachments(QPDF& document, QPDF& other) {
  QPDFEmbeddedFileDocumentHelper ours(document);
  for (const auto& [name, file] : QPDFEmbeddedFileDocumentHelper(other).getEmbeddedFiles()) {
    PdfObject keys = file->getObjectHandle();
    if (!keys.isDictionary()) continue;
    if (!keys.isIndirect()) keys = other.makeIndirectObject(keys);
    std::string free_name = name;
    for (int use = 2; ours.getEmbeddedFile(free_name); ++use) free_name = fmt::format("{}~{}", name, use);
    ours.replaceEmbeddedFile(free_name, QPDFFileSpecObjectHelper(document.copyForeignObject(keys)));
  }
}

void AppendBookmarks(QPDF& document, QPDFOutlineDocumentHelper& theirs) {
  SpellOutPlaces(theirs.getTopLevelOutlines(), theirs);
  for (QPDFOutlineObjectHelper& each : theirs.getTopLevelOutlines()) {
    if (!each.getObjectHandle().isIndirect()) continue;
    PdfObject top = MadeKey(document.getRoot(), "/Outlines", "<</Type/Outlines>>");
    if (!top.isIndirect()) top = document.getRoot().replaceKeyAndGetNew("/Outlines", document.makeIndirectObject(top));
    PdfObject bookmark = document.copyForeignObject(each.getObjectHandle());
    PdfObject last = top.getKey("/Last");
    bookmark.replaceKey("/Parent", top);
    if (last.isDictionary()) bookmark.replaceKey("/Prev", last);
    (last.isDictionary() ? last : top).replaceKey(last.isDictionary() ? "/Next" : "/First", bookmark);
    top.replaceKey("/Last", bookmark);
    PdfObject count = top.getKey("/Count");
    top.replaceKey("/Count", PdfObject::newInteger(1 + (count.isInteger() ? count.getIntValue() : 0)));
  }
}

}  // namespace

void AppendPdf(QPDF& document, QPDF& other) {
  QPDFOutlineDocumentHelper theirs(other);
  // qpdf drops a link to a page that it has not copied yet, so the annotations come after all the pages.
  std::vector<PdfObject> annotations;
  const std::size_t first = document.getAllPages().size();
  for (PdfObject page : other.getAllPages()) {
    annotations.push_back(page.removeKeyAndGetOld("/Annots"));
    for (const PdfObject& link : ItemsOf(annotations.back())) SpellOutPlace(link, theirs);
    document.addPage(page, false);
  }
  for (std::size_t at = 0; at < annotations.size(); ++at) {
    if (!annotations[at].isArray()) continue;
    PdfObject page = document.getAllPages()[first + at];
    page.replaceKey("/Annots", document.copyForeignObject(other.makeIndirectObject(annotations[at].shallowCopy())));
  }
  AppendLayers(document, other);
  AppendBookmarks(document, theirs);
  AppendAttachments(document, other);
}

}  // namespace glyphd::reader
