glyphd_test(c_test . glyphd_c)
