"""The modes that are not FHE: in the clear, under AES, and native."""
