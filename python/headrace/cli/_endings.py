"""The endings by which the commands know a data set's files."""

from pathlib import PurePath

IMAGES = (
    *("jpg", "jpeg", "png", "bmp", "tif", "tiff", "webp", "ppm", "pgm", "pbm", "pnm", "jp2"),
    *("avif", "gif", "jxl"),
)
AUDIO = ("flac", "ogg", "wav", "mp3", "opus", "oga", "m4a", "aac")
VIDEOS = ("mp4", "m4v", "mov", "mkv", "webm", "avi", "ts")
ALL = IMAGES + AUDIO + VIDEOS


def ending_of(name: str) -> str:
    return PurePath(name).suffix[1:].lower()
