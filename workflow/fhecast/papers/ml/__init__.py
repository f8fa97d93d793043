"""Private machine learning between a client and a server, after Mandal, Mazumder and Paul."""
