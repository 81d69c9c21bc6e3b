"""`recog segment`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from recog.cli.options import out_option, set_option
from recog.core.disk import existing, replacing, writable
from recog.core.errors import RecogError, quoted, require

if TYPE_CHECKING:
    from recog.core.arrays import Array
    from recog.fuzzy.clustering.segmentation import Segmentation

#: A picture's palette has 256 places, and the last is for the pixels outside the mask.
_OUTSIDE = 255


@click.command()
@click.argument("images", metavar="IMAGE...", nargs=-1, required=True)
@click.option(
    "--clusters",
    "-k",
    type=click.IntRange(1, _OUTSIDE),
    default=3,
    metavar="N",
    help="3 by default.",
)
@click.option("--mask", metavar="IMAGE", help="Segment only where this image is not 0.")
@click.option("--background", type=float, metavar="VALUE", help="Leave out pixels of this value.")
@click.option("--smoothing", type=float, default=0, metavar="PIXELS", help="About 1 calms noise.")
@click.option("--grey", is_flag=True, help="Use brightness, not colour.")
@click.option("--memberships", metavar="FILE", help="Write the memberships, as .npy.")
@out_option("Write each pixel's cluster, as .png, .tif or .npy.")
@set_option
def segment(
    images: tuple[str, ...],
    clusters: int,
    mask: str | None,
    background: float | None,
    smoothing: float,
    grey: bool,
    memberships: str | None,
    out: str | None,
    settings: dict[str, Any],
) -> None:
    """Divide an image into regions by fuzzy C-means.

    Several IMAGEs of one size are the channels of one. A volume is a .npy file. The size and the
    centre of each cluster are printed as CSV.
    """
    import numpy as np

    from recog.files import write_table
    from recog.fuzzy import FuzzyCMeans, segment_image

    _check_outputs(out, memberships)
    pixels = _channels(images, colour=not grey)
    if out is not None and pixels.ndim > 3 and _suffix(out) != ".npy":
        raise RecogError(f"Cannot write {out}: the labels of a volume need a .npy file.")
    options = {"n_clusters": clusters, **settings}
    FuzzyCMeans().set_params(**options)  # Names any unknown setting.
    inside = _inside(pixels, mask, background)
    found = segment_image(pixels, mask=inside, smoothing=smoothing, channel_axis=-1, **options)
    if out is not None:
        _write(out, found.labels if _suffix(out) == ".npy" else _picture(found, pixels))
    if memberships is not None:
        _write(memberships, found.memberships.astype(np.float32))
    sizes = np.array([np.count_nonzero(found.labels == one) for one in range(len(found.centers))])
    table = {
        "cluster": np.arange(len(sizes)),
        "pixels": sizes,
        "share": (sizes / sizes.sum()).round(4),
    }
    for channel, values in enumerate(found.centers.T):
        table[f"centre_{channel}"] = np.array([float(f"{value:.6g}") for value in values])
    write_table(None, table)


def _suffix(path: str) -> str:
    return Path(path).suffix.lower()


def _check_outputs(out: str | None, memberships: str | None) -> None:
    for path, endings in ((out, (".png", ".tif", ".tiff", ".npy")), (memberships, (".npy",))):
        if path is not None and _suffix(path) not in endings:
            raise RecogError(f"Cannot write {path}: its name must end in {quoted(endings)}.")
    if memberships is not None:
        writable(memberships)
        if out is not None and Path(out).resolve() == Path(memberships).resolve():
            raise RecogError("--out and --memberships need a file each.")


def _read(path: str, colour: bool) -> "Array":
    """Return an image or a volume, with its channels along a last axis."""
    import numpy as np

    from recog.features.images.reading import read_image
    from recog.fuzzy.clustering.segmentation import channels_last

    if _suffix(path) != ".npy":
        return channels_last(read_image(path, colour=colour), "auto")
    file = existing(path)
    try:
        # Mapping refuses a header that promises more than the file holds.
        array = np.lib.format.open_memmap(file, mode="r")
    except (ValueError, EOFError) as error:
        raise RecogError(f"Cannot read {path} as an array of numbers: {error}") from None
    return channels_last(np.asarray(array), "auto")


def _channels(paths: tuple[str, ...], colour: bool) -> "Array":
    import numpy as np

    images = [_read(path, colour) for path in paths]
    for path, image in zip(paths, images, strict=True):
        _check_size(path, image, images[0])
    return np.concatenate(images, axis=-1)


def _check_size(path: str, image: "Array", first: "Array") -> None:
    if image.shape[:-1] != first.shape[:-1]:
        raise RecogError(f"{path} has the size {image.shape[:-1]}, not {first.shape[:-1]}.")


def _inside(pixels: "Array", mask: str | None, background: float | None) -> "Array | None":
    """Return which pixels to segment, or None for all."""
    import numpy as np

    masks = []
    if mask is not None:
        masks.append(_read(mask, colour=False) != 0)
        _check_size(mask, masks[0], pixels)
    if background is not None:
        masks.append(~np.isnan(pixels) if np.isnan(background) else pixels != background)
    return np.logical_and.reduce([one.any(axis=-1) for one in masks]) if masks else None


def _picture(found: "Segmentation", pixels: "Array") -> Any:
    """Return a picture whose values are the labels, shown in the centres' colours or in greys."""
    import numpy as np

    count = len(found.centers)
    if count > _OUTSIDE:
        raise RecogError(f"A picture holds {_OUTSIDE} clusters at most. Write a .npy file.")
    in_colour = pixels.dtype == np.uint8 and pixels.shape[-1] == 3
    palette = np.zeros((_OUTSIDE + 1, 3), dtype=np.uint8)
    palette[:count] = (
        found.centers.round() if in_colour else np.linspace(0, 255, count + 1)[1:, None]
    )
    picture = require("PIL.Image", "image").fromarray(found.labels.astype(np.uint8))
    picture.putpalette(palette.tobytes())
    return picture


def _write(path: str, content: Any) -> None:
    import numpy as np

    with replacing(path) as scratch, scratch.open("wb") as file:
        if isinstance(content, np.ndarray):
            np.save(file, content)
        else:
            content.save(file, format="PNG" if _suffix(path) == ".png" else "TIFF")
