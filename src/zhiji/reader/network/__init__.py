"""The trained network: a message in, labelled spans and calibrated probabilities out."""

from zhiji.reader.network.network import Network, load_network
from zhiji.reader.network.results import EARLIER, Mark, Message, Prediction

__all__ = ["EARLIER", "Mark", "Message", "Network", "Prediction", "load_network"]
