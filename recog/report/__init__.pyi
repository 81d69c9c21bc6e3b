from .drawing import draw as draw
from .graph_drawing import draw_graph as draw_graph
from .page import write_report as write_report
from .rule_drawing import draw_rules as draw_rules
from .rule_drawing import rules_figure as rules_figure
