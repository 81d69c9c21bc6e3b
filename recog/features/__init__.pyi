from .strings.one_hot import OneHot as OneHot
from .strings.windows import Share as Share
from .strings.windows import Slice as Slice
