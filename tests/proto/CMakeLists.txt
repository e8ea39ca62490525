glyphd_test(proto_test . glyphd_proto)
