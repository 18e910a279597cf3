# Out-of-fold predictions for a model's candidates. Long work comes as several jobs.
use rule snapshot as cross_validate with:
    output:
        plan.work / "cross_validate/{key}.pickle",


# The candidate that the selection rule picks.
use rule snapshot as select with:
    output:
        plan.work / "select/{key}.pickle",


# The whole choice again, inside each outer fold.
use rule snapshot as double_cv with:
    output:
        plan.work / "double_cv/{key}.pickle",


# The whole choice again, for each shuffle of the response.
use rule snapshot as permute with:
    output:
        plan.work / "permute/{key}.pickle",


# The best model of each response, by cross-validation alone.
use rule snapshot as winner with:
    output:
        plan.work / "winner/{key}.pickle",
