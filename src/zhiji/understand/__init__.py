"""Text in, readings out. Nothing here touches the store."""
