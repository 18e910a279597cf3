"""The table of preprocessing steps."""

from calfold.preprocessing import (
    absorbance,
    baseline,
    block_weights,
    detrend,
    ipls,
    msc,
    normalize,
    ranges,
    savgol,
    snv,
    vip,
)

DECLARED_STEPS = {
    step.name: step
    for step in (
        snv.SNV,
        msc.MSC,
        msc.EMSC,
        savgol.SAVGOL,
        detrend.DETREND,
        baseline.BASELINE,
        normalize.NORMALIZE,
        absorbance.ABSORBANCE,
        ranges.KEEP,
        ranges.DROP,
        vip.VIP,
        ipls.IPLS,
    )
}
STEPS = DECLARED_STEPS | {
    step.name: step for step in (block_weights.BLOCK_WEIGHTS, block_weights.EQUAL_BLOCKS)
}
