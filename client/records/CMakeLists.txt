glyphd_layer(records .)
target_link_libraries(glyphd_records PUBLIC glyphd_reader)
