glyphd_test(formats_test . glyphd_formats GTest::gmock)
