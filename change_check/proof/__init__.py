"""The proof: if the changed code were wrong, would a test fail?"""
