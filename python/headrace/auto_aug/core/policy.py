"""Policies for AutoAugment."""

from collections import Counter
from collections.abc import Sequence
from numbers import Real

from ..._base.origin import warn
from ...errors import BadTypeError, BadValueError
from ._augmentation import Augmentation, check_bin, check_bin_count

__all__ = ["Policy"]

Step = tuple[Augmentation, float, int | None]


class Policy:
    """Sub-policies, of which each sample gets one at random.

    A sub-policy is a sequence of steps. A step is an augmentation, the probability that it is
    applied, and its magnitude's bin out of `num_magnitude_bins`, or None if it has no magnitude.
    """

    def __init__(
        self, name: str, num_magnitude_bins: int, sub_policies: Sequence[Sequence[Step]]
    ) -> None:
        check_bin_count(f"policy {name}", num_magnitude_bins)
        self.name = name
        self.num_magnitude_bins = num_magnitude_bins
        steps = [self._checked(step) for sub_policy in sub_policies for step in sub_policy]

        # Variants of one augmentation are numbered, so that names tell them apart.
        used = list(dict.fromkeys(step[0] for step in steps))
        uses = Counter(one.name for one in used)
        named = {
            one: one.augmentation(name=f"{i}__{one.name}") if uses[one.name] > 1 else one
            for i, one in enumerate(used)
        }
        self.augmentations = {one.name: one for one in sorted(named.values(), key=lambda a: a.name)}
        self.sub_policies = tuple(
            tuple((named[one], probability, bin) for one, probability, bin in sub_policy)
            for sub_policy in sub_policies
        )

    def _checked(self, step: Step) -> Step:
        is_triple = isinstance(step, Sequence) and len(step) == 3
        if not is_triple or not isinstance(step[0], Augmentation):
            raise BadTypeError(
                f"policy {self.name}: a step must be (augmentation, probability, bin), not {step!r}"
            )
        one, probability, bin = step
        subject = f"policy {self.name}: {one.name}"
        if not isinstance(probability, Real | float) or not 0 <= float(probability) <= 1:
            raise BadValueError(
                f"{subject}: the probability must be from 0 to 1, not {probability!r}"
            )
        if bin is not None or one.mag_range is not None:
            check_bin(f"{subject}: the bin", bin, self.num_magnitude_bins)
        if probability == 0:
            warn(f"{subject}: the probability is 0, so the step is never applied")
        elif bin is not None and one.mag_range is None:
            warn(f"{subject}: it has no `mag_range`, so the bin {bin} is unused")
        return step

    def __repr__(self) -> str:
        rows = ([(one.name, *rest) for one, *rest in steps] for steps in self.sub_policies)
        listed = "".join(f"    {row},\n" for row in rows)
        return f"Policy({self.name!r}, {self.num_magnitude_bins}, [\n{listed}])"
