# The chosen candidate on the whole calibration block.
use rule snapshot as fit with:
    output:
        plan.work / "fit/{key}.pickle",


# The first rule to open the prediction block.
use rule snapshot as predict with:
    output:
        plan.work / "predict/{key}.pickle",
