glyphd_test(observe_test . glyphd_server)
