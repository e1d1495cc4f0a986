"""Finding identical rows."""

from collections.abc import Sequence
from math import isqrt
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tallies.arrays import Integers

ALWAYS_MERGED = 5_000
LARGEST_KEY = 2**62
SORTED_WHOLE = 1_000  # values; among more, hashing first is faster


def distinct_rows(columns: Sequence[NDArray[Any]], length: int) -> tuple[Integers, Integers]:
    """Number the distinct rows in sorted order.

    Returns:
        Each row's number, and the first row that has each number.
    """
    key, size = np.zeros(length, np.int64), 1
    for column in columns:
        codes, count = _ranks(column)
        if size * count > LARGEST_KEY:
            key, size = _dense_ranks(key)
            if size == length:
                break
        key *= count
        key += codes
        size *= count
    if size <= length:
        occurs = np.bincount(key, minlength=size) > 0
        number, size = (np.cumsum(occurs) - 1)[key], int(occurs.sum())
    else:
        number, size = _dense_ranks(key)
    first = np.full(size, length)
    np.minimum.at(first, number, np.arange(length))
    return number, first


def worth_merging(columns: Sequence[NDArray[Any]], length: int) -> bool:
    """Whether a sample of the rows suggests that merging would save a tenth of them.

    If a row has t twins on average, a sample of 8√n rows holds about 32t pairs of twins.
    """
    if length <= ALWAYS_MERGED:
        return True
    sample = np.random.default_rng(0).choice(length, 8 * isqrt(length), replace=False)
    _, first = distinct_rows([column[sample] for column in columns], len(sample))
    return len(sample) - len(first) > 3


def _ranks(values: NDArray[Any]) -> tuple[Integers, int]:
    """Codes in the order of the values, and a bound on them."""
    if values.dtype.kind in "bi" and len(values):
        low, high = int(values.min()), int(values.max())
        if high - low < len(values):
            return np.subtract(values, low, dtype=np.int64), high - low + 1
    return _dense_ranks(values)


def _dense_ranks(values: NDArray[Any]) -> tuple[NDArray[np.int64], int]:
    if len(values) <= SORTED_WHOLE:
        distinct, codes = np.unique(values, return_inverse=True)
        return codes.astype(np.int64, copy=False), len(distinct)
    codes, distinct = pd.factorize(values, sort=True)
    return codes, len(distinct)
