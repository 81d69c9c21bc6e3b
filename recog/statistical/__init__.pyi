from .gaussian import GaussianBayes as GaussianBayes
from .linear import Linear as Linear
