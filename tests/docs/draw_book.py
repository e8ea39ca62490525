"""Makes the book of the Python guide in the present folder: learn/1.tif with its transcription, and scans/2.tif."""

from pathlib import Path

from support.pages import draw_page

TEXT = ["the miller sent his three sons", "north into the old lands", "and told them so", "as the sun rose on the mill"]

for folder in ("learn", "scans"):
    Path(folder).mkdir()
draw_page(TEXT * 4)[0].save("learn/1.tif")
Path("learn/1.gt.txt").write_text("\n".join(TEXT * 4))
draw_page(TEXT[::-1])[0].save("scans/2.tif")
