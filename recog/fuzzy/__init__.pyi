from .clustering.cmeans import FuzzyCMeans as FuzzyCMeans
from .clustering.segmentation import segment_image as segment_image
from .rule_base import RuleBase as RuleBase
