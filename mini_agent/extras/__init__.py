"""Optional features, one idea a name. Each wraps a model, supplies a tool or reads messages."""
