"""The sentence encoder and the chat-model client."""
