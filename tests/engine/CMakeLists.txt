glyphd_test(engine_test . glyphd_engine)
