from .images import read_image_folder as read_image_folder
from .loading import bundled as bundled
from .loading import load as load
from .tables.reading import read_table as read_table
from .tables.reading import stream_table as stream_table
from .tables.writing import write_table as write_table
