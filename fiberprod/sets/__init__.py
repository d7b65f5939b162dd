"""The category of finite sets, with its pullbacks."""
