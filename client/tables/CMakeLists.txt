glyphd_embed(kAlphabetBody html/alphabet.html)
glyphd_embed(kAlphabetScript html/alphabet.js)
glyphd_embed(kReportBody html/report.html)
glyphd_embed(kReportScript html/report.js)
glyphd_embed(kSheetBody html/sheet.html)
glyphd_embed(kSheetScript html/sheet.js)

glyphd_layer(tables .)
target_link_libraries(glyphd_tables PUBLIC glyphd_client glyphd_records glyphd_model)
