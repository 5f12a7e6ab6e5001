"""The plain types that every part shares. Nothing here imports a heavy library."""
