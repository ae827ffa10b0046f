"""Export, restore and chat logs."""
