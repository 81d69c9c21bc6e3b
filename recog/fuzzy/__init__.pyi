from .clustering.cmeans import FuzzyCMeans as FuzzyCMeans
from .clustering.segmentation import segment_image as segment_image
from .learning.learner import RuleLearner as RuleLearner
from .learning.tuner import RuleTuner as RuleTuner
from .rule_base import RuleBase as RuleBase
