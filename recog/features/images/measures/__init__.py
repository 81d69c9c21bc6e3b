"""The groups of measures that `ShapeFeatures` offers."""

from recog.features.images.measures import cavities, geometry, harmonics, mirror, strokes

GROUPS = {
    "geometry": geometry.GEOMETRY,
    "moments": geometry.MOMENTS,
    "topology": cavities.HOLES,
    "hull": cavities.CONCAVITIES,
    "bays": cavities.BAYS,
    "sides": cavities.SIDES,
    "fourier": harmonics.FOURIER,
    "polar": harmonics.POLAR,
    "mirror": mirror.MIRROR,
    "strokes": strokes.STROKES,
}
