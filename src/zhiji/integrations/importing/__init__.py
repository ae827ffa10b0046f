"""Learns from another assistant's export, or restores Zhiji's own."""

from zhiji.integrations.importing.importer import import_history
from zhiji.transfer.report import Imported, Skipped

__all__ = ["Imported", "Skipped", "import_history"]
