from .images import read_image_folder as read_image_folder
