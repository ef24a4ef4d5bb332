"""Pascal VOC: one XML file an image, with boxes as corners in pixels."""

import logging
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import Any

from PIL import ExifTags, Image

from vlrl import InputError

from ._xml import Node, read_xml

_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_IMAGE_FOLDERS = ("jpegimages", "images")
_IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".gif", ".tif", ".tiff")
# Where two lists name an image, the later wins.
_SPLIT_OF_LIST = {"trainval": "train", "train": "train", "val": "val", "test": "test"}

log = logging.getLogger("vlrl")


def voc(source: Path) -> Iterator[dict[str, Any]]:
    """Pascal VOC boxes: a set's folder, its annotations folder, or one XML file."""
    files = _annotation_files(source)
    folder = files[0].parent.resolve()
    images = _images_by_stem(folder)
    splits = _splits(folder.parent) | _splits(folder)
    rows = [_row(file, images, splits) for file in files]
    # Every row asks for every class, or its prompt would give away what the image holds.
    classes = sorted({label for row in rows for label in row["target"]["labels"]})
    for row in rows:
        yield {**row, "prompt": ", ".join(classes) or "object"}


def _row(file: Path, images: dict[str, list[Path]], splits: dict[str, str]) -> dict[str, Any]:
    annotation = read_xml(file)
    if annotation.tag != "annotation":
        raise InputError(f"{annotation.place}: expected <annotation>, not <{annotation.tag}>")
    image = _image_of(file, annotation, images)
    _check_size(annotation, image)
    objects = annotation.all("object")
    return {
        "id": file.stem,
        "task": "detection",
        "images": [str(image)],
        "target": {
            "boxes": [_corners(item.one("bndbox")) for item in objects],
            "labels": [item.one("name").string() for item in objects],
        },
        "difficult": [_is_difficult(item) for item in objects],
        **({"split": splits[file.stem]} if file.stem in splits else {}),
    }


def _corners(box: Node) -> list[float]:
    return [box.one(corner).number() for corner in _CORNERS]


def _is_difficult(item: Node) -> bool:
    return item.findtext("difficult", "").strip().lower() in ("1", "true")


def _annotation_files(source: Path) -> list[Path]:
    if source.is_file():
        return [source]
    for folder in [*_named(source, "annotations"), source]:
        if files := _files_in(folder, ".xml"):
            return files
    raise InputError(f"{source}: no XML files here, or in an Annotations folder here")


def _images_by_stem(annotations: Path) -> dict[str, list[Path]]:
    """The images in and around the annotations' folder, the nearest first."""
    root = annotations.parent
    below, beside = _named(annotations, *_IMAGE_FOLDERS), _named(root, *_IMAGE_FOLDERS)
    images: dict[str, list[Path]] = {}
    for folder in [annotations, *below, *beside, root]:
        for image in _files_in(folder, *_IMAGE_SUFFIXES):
            images.setdefault(image.stem.lower(), []).append(image)
    return images


def _image_of(file: Path, annotation: Node, images: dict[str, list[Path]]) -> Path:
    """The XML file's own name comes first: <filename> goes stale when a set is renamed."""
    written = PureWindowsPath(annotation.findtext("filename", "").strip())
    found = images.get(file.stem.lower()) or images.get(written.stem.lower())
    if not found:
        raise InputError(
            f"{annotation.place}: no image named {written.name or file.stem!r}, or named like "
            "this file, lies beside it or in a JPEGImages or images folder"
        )
    return next((image for image in found if image.name == written.name), found[0])


def _check_size(annotation: Node, image: Path) -> None:
    """A size that differs means boxes drawn on a resized copy, or without the EXIF rotation."""
    actual = _upright_size(image)
    for size in annotation.all("size"):
        written = size.one("width").number(), size.one("height").number()
        if written != actual:
            message = "%s: <size> is %g×%g, but %s is %d×%d when upright, so its boxes may be off"
            log.warning(message, size.place, *written, image.name, *actual)


def _upright_size(path: Path) -> tuple[int, int]:
    try:
        with Image.open(path) as image:
            orientation = image.getexif().get(ExifTags.Base.Orientation)
            sideways = orientation in (5, 6, 7, 8) and image.format != "TIFF"  # Pillow turns those
            return (image.height, image.width) if sideways else image.size
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(f"{path}: not a readable image ({error})") from None


def _splits(root: Path) -> dict[str, str]:
    """Each listed image's split, by its id."""
    lists = [
        (file, split)
        for name, split in _SPLIT_OF_LIST.items()
        for sets in _named(root, "imagesets")
        for main in _named(sets, "main")
        for file in _named(main, f"{name}.txt")
    ]
    return {
        line.strip(): split
        for file, split in lists
        for line in file.read_text("utf-8-sig", errors="surrogateescape").splitlines()
    }


def _named(folder: Path, *names: str) -> list[Path]:
    """The folder's entries with these names, in any case."""
    return sorted(entry for entry in folder.glob("*") if entry.name.lower() in names)


def _files_in(folder: Path, *suffixes: str) -> list[Path]:
    """Without hidden files, such as the `._a.xml` that macOS leaves in archives."""
    return sorted(file for file in folder.glob("[!.]*") if file.suffix.lower() in suffixes)
