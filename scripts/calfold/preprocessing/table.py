"""The table of preprocessing steps."""

from calfold.preprocessing import (
    absorbance,
    baseline,
    detrend,
    ipls,
    msc,
    normalize,
    ranges,
    savgol,
    snv,
    vip,
)

STEPS = {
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
