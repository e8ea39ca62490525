glyphd_test(encoder_test . glyphd_encoder)
