"""How the roles pass messages through a shared folder."""
