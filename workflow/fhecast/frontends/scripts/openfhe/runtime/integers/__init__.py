"""What a script on BFV or BGV gets at the true ring: its values, and the noise that they bear."""
