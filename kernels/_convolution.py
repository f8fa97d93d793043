"""Convolutions of a feature map that lies in one ciphertext.

The slots are square pages. A stride of 2 leaves each pixel where it is and lets more channels
fill the gaps, as in the multiplexed packing of Lee et al. (ICML 2022), so it costs no level.
Channels that fill only some pages are copied to the rest, and the copies share the products.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache
from itertools import product

import numpy as np
from _packing import fold, horner, total

import fhecast as fc


@dataclass(frozen=True, eq=False)
class Layout:
    """`channels[group, row, column]` lies at that place in the cell of every pixel of a page."""

    channels: np.ndarray
    pages: int
    side: int
    # Whether the groups fill the pages as 0 1 0 1, and not as 0 0 1 1.
    tiled: bool = False

    @property
    def groups(self) -> int:
        return len(self.channels)

    @property
    def copies(self) -> int:
        return self.pages // self.groups

    @property
    def gap(self) -> int:
        return int(self.channels.shape[1])

    @property
    def page(self) -> int:
        return self.side**2

    def channel_of_slots(self) -> np.ndarray:
        page, pixels = np.arange(self.pages), self.side // self.gap
        group = page % self.groups if self.tiled else page // self.copies
        return np.tile(self.channels[group], (1, pixels, pixels))

    def spread(self, per_channel: np.ndarray) -> np.ndarray:
        return np.asarray(per_channel[self.channel_of_slots().ravel()])

    def pack(self, maps: np.ndarray) -> np.ndarray:
        """The slots that hold maps[channel, row, column]. Missing channels are zero."""
        maps = np.pad(maps, [(0, self.channels.size - len(maps)), (0, 0), (0, 0)])
        pixel = np.arange(self.side) // self.gap
        return np.ravel(maps[self.channel_of_slots(), pixel[:, None], pixel])

    def halved(self) -> "Layout":
        """After a stride of 2. Channel c becomes c + half the old count, and keeps its pages."""
        count = self.channels.size
        kept = np.concatenate([self.channels[::2], self.channels[1::2]], axis=2) + count // 2
        new = np.setdiff1d(np.arange(2 * count), kept).reshape(kept.shape)
        return replace(self, channels=np.concatenate([kept, new], axis=1))


def convolve(x: fc.Encrypted, weights: np.ndarray, source: Layout, target: Layout) -> fc.Encrypted:
    """Partial sums, for `join`, of a zero-padded convolution with weights[out, in, row, column].

    One layout is tiled and the other is not: then the copies of an output see different inputs.
    The tiled one has no fewer groups than the other has copies.
    """
    stride = target.copies if source.tiled else source.copies
    count = (source if source.tiled else target).groups // stride
    return _products(x, weights, source, target, range(0, count * stride, stride))


def shortcut(x: fc.Encrypted, weights: np.ndarray, source: Layout, target: Layout) -> fc.Encrypted:
    """Partial sums of weights[out, in], between channels that share their pages. None is tiled."""
    return _products(x, weights[:, :, None, None] / source.copies, source, target, range(1))


def join(sums: fc.Encrypted, layout: Layout) -> fc.Encrypted:
    """Adds up the partial sums of the copies. Unless they are tiled, that takes a level."""
    if layout.tiled or layout.copies == 1:
        return fold(sums, layout.page * layout.groups, layout.copies)
    is_first_copy = np.arange(len(sums)) // layout.page % layout.copies == 0
    return fold(fold(sums, layout.page, layout.copies) * is_first_copy, -layout.page, layout.copies)


def _products(
    x: fc.Encrypted, weights: np.ndarray, source: Layout, target: Layout, pages: range
) -> fc.Encrypted:
    """One plaintext product for each offset of page, row and column that any weight spans."""
    side, reach = source.side, weights.shape[-1] // 2
    weights = np.pad(
        weights, [(0, 0), (0, source.channels.size - weights.shape[1]), (0, 1), (0, 1)]
    )
    outputs, inputs = target.channel_of_slots(), source.channel_of_slots()
    offsets = range(1 - target.gap - reach * source.gap, (reach + 1) * source.gap)
    place = np.arange(side)

    @cache
    def taps(offset: int) -> np.ndarray:
        """Along a row or column; -1, the padding of the weights, where there is none."""
        tap = (place % target.gap + offset) // source.gap + reach
        is_real = (abs(tap - reach) <= reach) & (place + offset >= 0) & (place + offset < side)
        return np.where(is_real, tap, -1)

    # Of pages and rows, the longer list makes the giant steps.
    by_page = len(pages) > len(offsets)
    stride = pages.step * source.page if by_page else side
    groups: dict[int, fc.Encrypted] = {}
    terms = defaultdict(list)
    for page, row, column in product(pages, offsets, offsets):
        read = np.roll(inputs, (-page, -row, -column), (0, 1, 2))
        diagonal = weights[outputs, read, taps(row)[:, None], taps(column)].ravel()
        if diagonal.any():
            giant, baby = (page // pages.step, row * side) if by_page else (row, page * source.page)
            terms[giant].append((baby, column, np.roll(diagonal, giant * stride)))
    for giant, group in terms.items():
        groups[giant] = total(x.rotate(baby).rotate(last) * plain for baby, last, plain in group)
    return horner(groups, stride)
