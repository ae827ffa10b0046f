"""The steps between the public API and the parts: each opens its own transactions."""
