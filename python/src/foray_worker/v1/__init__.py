"""The wire's messages, generated from proto/foray/v1."""
