"""The automatic augmentations. Each becomes tables of operations and values to draw from."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import fn
from .. import math as arithmetic
from .._base.enums import DALIDataType
from .._graph.node import DataNode
from . import timm_levels, torchvision_levels
from .actions import Action, Policy
from .image import Image, UnsupportedError
from .options import below, one_of
from .table import is_v2, translates

_MOST_WEIGHTED_LAYERS = 3


def _repeat(policy: Policy, actions: Sequence[Action], count: int, image: Image) -> Image:
    for _ in range(count):
        image = policy.apply(actions, below(len(actions)), image)
    return image


def _sub_policy(policy: Policy, sub_policies: Sequence[Sequence[Action]], image: Image) -> Image:
    chosen = below(len(sub_policies))
    for actions in itertools.zip_longest(*sub_policies, fillvalue=Action("identity")):
        image = policy.apply(actions, chosen, image)
    return image


@translates("RandAugment")
def rand_augment(step: Any, image: Image) -> Image:
    actions = torchvision_levels.actions(step, step.num_magnitude_bins, [step.magnitude])
    return _repeat(torchvision_levels.policy(step), list(actions.values()), step.num_ops, image)


@translates("TrivialAugmentWide")
def trivial_augment(step: Any, image: Image) -> Image:
    actions = torchvision_levels.actions(
        step, step.num_magnitude_bins, range(step.num_magnitude_bins)
    )
    return _repeat(torchvision_levels.policy(step), list(actions.values()), 1, image)


@translates("AutoAugment")
def auto_augment(step: Any, image: Image) -> Image:
    by_bin = [torchvision_levels.actions(step, 10, [bin]) for bin in range(10)]
    sub_policies = [
        [by_bin[bin or 0][name]._replace(probability=chance) for name, chance, bin in sub_policy]
        for sub_policy in (step._policies if is_v2(step) else step.policies)
    ]
    return _sub_policy(torchvision_levels.policy(step), sub_policies, image)


@translates("timm.RandAugment")
def timm_rand_augment(step: Any, image: Image) -> Image:
    policy, actions = timm_levels.policy(step.ops), list(map(timm_levels.action, step.ops))
    if step.choice_weights is None:
        return _repeat(policy, actions, step.num_layers, image)
    if step.num_layers > _MOST_WEIGHTED_LAYERS:
        raise UnsupportedError(f"it has weights and more than {_MOST_WEIGHTED_LAYERS} layers")

    # With weights, no operation comes twice.
    orders = np.array(list(itertools.permutations(range(len(actions)), step.num_layers)))
    weights = np.asarray(step.choice_weights)[orders]
    left = np.maximum(1 - weights.cumsum(axis=1) + weights, 1e-12)
    order = one_of(orders, (weights / left).prod(axis=1))
    for turn in range(step.num_layers):
        image = policy.apply(actions, order[turn], image)
    return image


@translates("timm.AutoAugment")
def timm_auto_augment(step: Any, image: Image) -> Image:
    sub_policies = [list(map(timm_levels.action, ops)) for ops in step.policy]
    return _sub_policy(timm_levels.policy(list(itertools.chain(*step.policy))), sub_policies, image)


def _mixture(
    policy: Policy, actions: Sequence[Action], image: Image, width: int, depth: int, alpha: float
) -> DataNode:
    """AugMix's chains, in floats, with weights from a Dirichlet distribution."""
    total: Any = 0
    left: Any = 1.0
    for later in reversed(range(width)):
        length = depth if depth > 0 else below(3) + 1
        result = image
        for turn in range(depth if depth > 0 else 3):
            # Past the chain's length, the choice is the identity that follows the actions.
            chosen = below(len(actions))
            chosen = chosen + (length <= turn) * (len(actions) - chosen)
            result = policy.apply([*actions, Action("identity")], chosen, result)
        weight = left * fn.random.beta(alpha=alpha, beta=alpha * later) if later else left
        total, left = total + weight * result.node, left - weight
    mixed: DataNode = total
    return mixed


def _blend(image: Image, mixed: DataNode, alpha: float) -> Image:
    blended = image.node + fn.random.beta(alpha=alpha, beta=alpha) * (mixed - image.node)
    return image.with_node(fn.cast(arithmetic.floor(blended), dtype=DALIDataType.UINT8))


@translates("AugMix")
def aug_mix(step: Any, image: Image) -> Image:
    actions = list(torchvision_levels.actions(step, 10, range(step.severity)).values())
    options = step.mixture_width, step.chain_depth, step.alpha
    return _blend(
        image, _mixture(torchvision_levels.policy(step), actions, image, *options), step.alpha
    )


@translates("timm.AugMixAugment")
def timm_aug_mix(step: Any, image: Image) -> Image:
    if step.blended:
        raise UnsupportedError("it has `blended=True`")
    policy, actions = timm_levels.policy(step.ops), list(map(timm_levels.action, step.ops))
    mixed = _mixture(policy, actions, image, step.width, step.depth, step.alpha)
    return _blend(image, arithmetic.floor(mixed), step.alpha)
