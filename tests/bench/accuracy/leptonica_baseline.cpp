// The yardstick for reading pages: Leptonica alone, on one core, reads each file and extracts its components.
#include <leptonica/allheaders.h>

#include <cstdio>
#include <span>

int main(int argc, char** argv) {
  int count = 0;
  for (const char* path : std::span(argv, argc).subspan(1)) {
    Pix* page = pixRead(path);
    if (page == nullptr) return 1;
    Pix* bits = pixGetDepth(page) == 1 ? pixClone(page) : pixConvertTo1(page, 128);
    Pixa* components = nullptr;
    Boxa* boxes = pixConnComp(bits, &components, 8);
    count += pixaGetCount(components);
    boxaDestroy(&boxes);
    pixaDestroy(&components);
    pixDestroy(&bits);
    pixDestroy(&page);
  }
  std::printf("%d\n", count);
}
