"""Small PDFs, written out by hand."""

import zlib

from PIL import ImageFilter

from support.pages import draw_page

PAGE, BOXES = draw_page()
BITS, GREY = PAGE.convert("1"), PAGE.filter(ImageFilter.GaussianBlur(1))
WIDE, HIGH = (side * 72 / 250 for side in PAGE.size)
PAPER = f"/MediaBox[0 0 {WIDE} {HIGH}]"
WHOLE = f"q {WIDE} 0 0 {HIGH} 0 0 cm /Scan Do Q "
WORDS = "BT /Font 12 Tf 1 Tc 20 40 Td (some rows) Tj ET "


def stream(keys, data):
    return b"<<%b/Length %d>>\nstream\n%b\nendstream" % (keys.encode(), len(data), data)


def image_object(image, keys=None):
    keys = keys or f"/ColorSpace/DeviceGray/BitsPerComponent {1 if image.mode == '1' else 8}"
    size = f"/Subtype/Image/Width {image.width}/Height {image.height}/Filter/FlateDecode"
    return stream(size + keys, zlib.compress(image.tobytes()))


def pdf_of(*contents, image=None, page=PAPER, each_page="", root="", more=(), resources="", form="/Scan Do"):
    """A page for each content. They inherit the image /Scan, the form /Form that shows it, and /Font.

    `more` objects are numbered from 5, and the pages follow them.
    """
    kids = " ".join(f"{5 + len(more) + 2 * number} 0 R" for number in range(len(contents)))
    resources += "/XObject<</Scan 3 0 R/Form 4 0 R>>/Font<</Font<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>"
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{root}>>".encode(),
        f"<</Type/Pages/Count {len(contents)}/Kids[{kids}]/Resources<<{resources}>>{page}>>".encode(),
        image or image_object(GREY),
        stream(f"/Subtype/Form/BBox[0 0 1 1]/Matrix[{WIDE} 0 0 {HIGH} 0 0]", form.encode()),
        *more,
    ]
    for content in contents:
        objects += [
            f"<</Type/Page/Parent 2 0 R/Contents {len(objects) + 2} 0 R{each_page}>>".encode(),
            content if isinstance(content, bytes) else stream("", content.encode()),
        ]
    body, table = b"%PDF-1.5\n", b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1)
    for number, each in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(body)
        body += b"%d 0 obj\n%b\nendobj\n" % (number, each)
    return body + table + b"trailer<</Root 1 0 R/Size %d>>\nstartxref\n%d\n%%%%EOF\n" % (len(objects) + 1, len(body))


def saved(content, name="a.pdf"):
    with open(name, "wb") as file:
        file.write(content)
    return name
