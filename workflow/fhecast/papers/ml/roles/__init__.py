"""The client, the server and the driver, and how they are started and profiled."""
