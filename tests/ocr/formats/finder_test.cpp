#include "ocr/formats/transcription_finder.h"

#include "folder.h"

namespace glyphd::reader {
namespace {

class Finder : public InAFolder {
 protected:
  std::string Found(const std::string& image, const std::string& texts = "") {
    const std::filesystem::path file = Save(image);
    const auto found = TranscriptionFinder(texts.empty() ? "" : folder_ / texts).Find(file);
    return found ? found->lexically_relative(folder_).string() : "nothing";
  }
};

TEST_F(Finder, TakesTheNamesThatToolsGive) {
  for (const auto& [image, text] : {std::pair<const char*, const char*>("A.PNG", "A.GT.TXT"),
                                    {"b.tif", "B.gt.txt"},
                                    {"c.nrm.png", "c.xml"},
                                    {"d.jpg", "page/d.xml"},
                                    {"e.bin.png", "ALTO/e.XML"},
                                    {"f.jpg", "f.jpg.xml"}}) {
    Save(text, "<alto/>");
    EXPECT_EQ(Found(image), text);
  }
}

TEST_F(Finder, PassesOverWhatIsNoTranscriptionOfThisImage) {
  Save("a.xml", "<scanner><note>&lt;alto</note></scanner>");
  Save("a.txt");
  Save("a.html", "<html>A report</html>");
  Save("A.png");
  Save("A.gt.txt");
  EXPECT_EQ(Found("a.png"), "nothing");
}

TEST_F(Finder, LooksOnlyInAFolderThatIsNamed) {
  Save("a.gt.txt");
  Save("texts/b.txt");
  EXPECT_EQ(Found("a.png", "texts"), "nothing");
  EXPECT_EQ(Found("b.png", "texts"), "texts/b.txt");
  EXPECT_EQ(Found("texts/b.png", "texts"), "texts/b.txt");
  EXPECT_THAT(RefusalOf([&] { Found("a.png", "missing"); }), testing::HasSubstr("is not a folder"));
}

TEST_F(Finder, KnowsAnOcrdFileByTheImageThatItNames) {
  Save("OCR-D-GT-SEG-LINE/OCR-D-GT-SEG-LINE_1.xml", "<PcGts><Page imageFilename='OCR-D-IMG/OCR-D-IMG_1.tif'/></PcGts>");
  EXPECT_EQ(Found("OCR-D-IMG/OCR-D-IMG_1.tif", "OCR-D-GT-SEG-LINE"), "OCR-D-GT-SEG-LINE/OCR-D-GT-SEG-LINE_1.xml");
  Save("mets.xml");
  EXPECT_EQ(Found("OCR-D-IMG/OCR-D-IMG_1.tif"), "OCR-D-GT-SEG-LINE/OCR-D-GT-SEG-LINE_1.xml");
  EXPECT_EQ(Found("OCR-D-IMG/OCR-D-IMG_2.tif"), "nothing");
}

}  // namespace
}  // namespace glyphd::reader
