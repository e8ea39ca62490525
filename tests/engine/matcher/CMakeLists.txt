glyphd_test(matcher_test . glyphd_engine)
