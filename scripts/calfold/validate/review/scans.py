"""Find the flat, misscaled, noisy and spiked scans.

They are judged by the roughness and the bounds of the signal that `predict` judges by. But the limits are
wider, since `predict` only warns, and a fault must be evident before a scan is set aside.
"""

import math

import numpy as np

from calfold.base.arrays import Bools, Floats
from calfold.base.rounding import number
from calfold.preprocessing.artefacts import FEWEST_WAVELENGTHS, learn_signal
from calfold.read.dataset import Predictors
from calfold.split.block import Block
from calfold.validate.review.causes import are_extreme
from calfold.validate.review.robust_model import can_learn_from, expect_references, some_rows
from calfold.validate.review.scan_measures import ScanMeasures, is_constant, measure_scans
from calfold.validate.review.spread import robust_sd
from calfold.validate.review.suspects import Cause, Suspect
from calfold.validate.review.views import View, are_scans, average_bands

_MOST_KNOWN = 200  # scans to learn from
_FLAT = 0.2  # of the standard deviation that nine scans in ten exceed
_TRACE = 0.05  # of the usual reference, or of the usual size of a scan
_LEAST_GAIN = 1.5
_GAIN_SDS = 9
_GROSS_SDS = 10  # a level or a standard deviation so far out must not widen the bounds of the signal
# Noise and spikes are evident at so many times the usual roughness, or at fewer if they are also large enough
# to be seen, as a share of the scan's range.
_NOISE = 25
_VISIBLE_NOISE = (5, 0.002)
_SPIKE = 50
_VISIBLE_SPIKE = (15, 0.01)
_USUAL_PEAK = 4  # where most scans have a higher one, the limits of a spike grow with it
_LEAST_ROUGHNESS = 0.1  # the usual one is zero where most of each scan is empty, or coarsely rounded
_MOST_FAULTY_SHARE = 0.15  # more scans with one fault are a kind of their own, such as another instrument's
_FEW = 3


def faulty_scans(block: Block, response: str, others: Block | None = None) -> list[Suspect]:
    """Find a block's faulty scans, by what is usual in it. Given `others`, they must stand out from both."""
    if not has_scans(block.predictors):
        return []
    known = others or block
    some = _some_of(known.X)
    measures = measure_scans(block.X, some)
    faults = _find_faults(measures, measures if others is None else measure_scans(some, some))
    faults["misscaled scan"] |= _beyond_the_signal(block.X, some) & _beyond_the_signal(block.X, block.X)
    if block.predictors.kind == "headerless" and not _are_smooth(some):
        faults = {cause: is_constant(block.X) for cause in faults}

    odd_size = np.flatnonzero(faults["misscaled scan"] & ~faults["flat scan"])
    if len(odd_size):
        faulty = np.any(list(faults.values()), axis=0)
        sound = block.take(np.flatnonzero(~faulty)) if others is None else others
        gains = np.exp(measures.log_gain[odd_size])
        faults["misscaled scan"][odd_size] = ~_size_is_real(block.take(odd_size), gains, sound, response)
    # A blank has next to no signal, which may have any shape.
    is_trace = np.abs(block.references[response]) <= _TRACE * np.median(np.abs(known.references[response]))
    is_blank = is_trace & (measures.log_size < math.log(_TRACE)) & ~is_constant(block.X)

    suspects = []
    explained = is_blank
    for cause, faulty in faults.items():
        indices = np.flatnonzero(faulty & ~explained).tolist()
        explained = explained | faulty
        if cause == "flat scan" or len(indices) <= max(_FEW, _MOST_FAULTY_SHARE * len(block.rows)):
            for index in indices:
                text = _describe(cause, measures, index, block.predictors)
                suspects.append(Suspect(int(block.rows[index]), cause, text, set_aside=True))
    return suspects


def has_scans(predictors: Predictors) -> bool:
    """Tell whether the rows are spectra with enough points for their faults to show."""
    return are_scans(predictors) and len(predictors.names) >= FEWEST_WAVELENGTHS


def _some_of(X: Floats) -> Floats:
    return X[some_rows(len(X), _MOST_KNOWN)]


def _are_smooth(X: Floats) -> bool:
    """Tell whether neighbouring columns are alike, as in a spectrum, and unlike those of a wide table."""
    return bool(np.median(np.diff(X).std(axis=1)) < np.median(X.std(axis=1)))


def _find_faults(own: ScanMeasures, known: ScanMeasures) -> dict[Cause, Bools]:
    """Mark the scans with each fault. An earlier fault may bring the later ones with it.

    A scan must stand out from its own block too, or a block from another day could be faulty throughout.
    """
    least_contrast = _FLAT * np.quantile(known.contrast, 0.1)
    least_gain = max(math.log(_LEAST_GAIN), _GAIN_SDS * float(robust_sd(known.log_gain)))
    gain = np.minimum(np.abs(own.log_gain), np.abs(own.log_gain - np.median(own.log_gain)))
    roughness = own.roughness / np.maximum(_usual_roughness(own, known), own.roughness_of_alike)
    peak = own.peak / max(1, np.median(known.peak) / _USUAL_PEAK, np.median(own.peak) / _USUAL_PEAK)
    return {
        "flat scan": (own.contrast <= least_contrast) & (own.likeness < 0.5),
        "misscaled scan": (gain > least_gain) & (np.abs(own.log_size) > math.log(_LEAST_GAIN)),
        "noisy scan": (roughness > _NOISE) | _is_visible(roughness, own.noise, *_VISIBLE_NOISE),
        "spike": ((peak > _SPIKE) | _is_visible(peak, own.peak_height, *_VISIBLE_SPIKE)) & own.is_narrow,
    }


def _usual_roughness(*measures: ScanMeasures) -> float:
    return max(_LEAST_ROUGHNESS, *(float(np.median(each.roughness)) for each in measures))


def _is_visible(ratios: Floats, shares: Floats, least_ratio: float, least_share: float) -> Bools:
    return (ratios > least_ratio) & (shares > least_share)


def _beyond_the_signal(X: Floats, known: Floats) -> Bools:
    """Tell which scans lie beyond the bounds that `predict` would learn from the ordinary `known` ones."""
    known = _some_of(known)
    summaries = np.array([known.mean(axis=1), known.std(axis=1)])
    deviations = summaries - np.median(summaries, axis=1, keepdims=True)
    ordinary = (np.abs(deviations) <= _GROSS_SDS * robust_sd(deviations)[:, None]).all(axis=0)
    return learn_signal(known[ordinary]).exceeded(X)


def _size_is_real(odd: Block, gains: Floats, sound: Block, response: str) -> Bools:
    """Tell which scans of an odd size are borne out by their references, and not if they are rescaled.

    Those are extreme samples, which teach the most. The model is linear in the raw scans, as Beer's law is.
    """
    known = sound.references[response]
    if not can_learn_from(known):
        return np.zeros(len(gains), dtype=bool)
    bands = average_bands(odd.X)
    X = np.vstack([bands, bands / gains[:, None], average_bands(sound.X)])
    y = odd.references[response]
    trusted = 2 * len(y) + np.arange(len(known))
    expected = expect_references([View(X, None, by_noise=True)], np.concatenate([y, y, known]), trusted)
    predictions = expected.value[: 2 * len(y)].reshape(2, -1)
    as_it_is, rescaled = np.abs(y - predictions)
    spread = np.median(expected.spread[trusted])
    is_informative = as_it_is < np.abs(y - np.median(known)) + 3 * spread
    fits_better = 2 * as_it_is + 3 * spread < rescaled
    usual = np.quantile(known, [0.02, 0.98], method="nearest")  # without another extreme sample
    return is_informative & (fits_better | are_extreme(y, predictions[0], usual))


def _describe(cause: Cause, measures: ScanMeasures, index: int, predictors: Predictors) -> str:
    if cause == "flat scan":
        return "the scan is flat"
    if cause == "noisy scan":
        ratio = measures.roughness[index] / _usual_roughness(measures)
        return f"the scan is {ratio:,.0f} times as noisy as the others"
    if cause == "spike":
        column = measures.peak_column[index]
        is_inside = 2 < column < len(predictors.names) - 3  # differences stop short of the ends
        where = "at" if is_inside else "near"
        return f"the scan has a spike {where} {predictors.names[column]}"
    if abs(measures.log_gain[index]) < math.log(_LEAST_GAIN):
        return "the scan's level or range is far from the others'"
    return f"the scan is {number(math.exp(measures.log_gain[index]))} times as strong as those most like it"
