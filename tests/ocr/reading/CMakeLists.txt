glyphd_test(reading_test . glyphd_train)
