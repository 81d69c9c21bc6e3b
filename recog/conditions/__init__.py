"""The one condition language of rule and decision-graph files."""
