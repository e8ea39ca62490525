glyphd_test(drivers_test . glyphd_reader_engine ${CMAKE_DL_LIBS})
