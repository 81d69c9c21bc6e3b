from .graph import DecisionGraph as DecisionGraph
from .learner import TreeLearner as TreeLearner
