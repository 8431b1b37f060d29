"""What users ask about readers by name, and class names as lists that a label indexes."""

from collections.abc import Collection, Mapping

from .._base.missing import suggestion
from ..errors import BadValueError, Error, UnknownNameError

_HIGHEST_LABEL = 2**24  # a COCO id may be any number, and the list would fill the memory


def check_reader_name(name: str | None, readers: Collection[str]) -> None:
    if name is not None and name not in readers:
        raise UnknownNameError(f'there is no reader named "{name}"{suggestion(name, readers)}')


def class_list(
    by_reader: Mapping[str, Mapping[int, str]], readers: Collection[str], name: str | None
) -> list[str]:
    check_reader_name(name, readers)
    found = [classes for reader, classes in by_reader.items() if name in (None, reader)]
    if not found:
        subject = "no reader has" if name is None else f'reader "{name}" has no'
        raise Error(
            f"{subject} class names: they come from the folders of `readers.file`, or from the "
            "categories in the `annotations_file` of `readers.coco`"
        )
    classes = found[0]
    if any(other != classes for other in found):
        raise BadValueError(
            f"the readers {list(by_reader)} have different classes; "
            "give `Pipeline.classes` the `name` of one"
        )
    for label in (min(classes), max(classes)):
        if not 0 <= label <= _HIGHEST_LABEL:
            raise Error(
                f'class "{classes[label]}" has label {label}, and a list of names holds those from '
                f"0 to {_HIGHEST_LABEL}; leave out `avoid_class_remapping`"
            )
    # torchvision's detection models fill the gaps with these words.
    names = ["__background__"] + ["N/A"] * max(classes)
    for label, class_name in classes.items():
        names[label] = class_name
    return names
