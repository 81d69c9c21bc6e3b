from .graph import DecisionGraph as DecisionGraph
