"""Each result table's columns, in order."""

from calfold.metrics.columns import METRIC_COLUMNS, PREDICTION_COLUMNS

_OWN = "response model"
_CANDIDATE = "preprocessing components penalty setting"

_HEADERS = {
    "verdicts": f"{_OWN} verdict reasons",
    "acceptance": "response metric value rule limit passed unit model source n lower upper note",
    "summary": f"{_OWN} winner method {_CANDIDATE} transform rule RMSEC RMSECV RMSECV_double "
    "RMSECV_double_winner RMSEP reference_error unit n_calibration n_prediction stability "
    "permutation_p permutations convention",
    "metrics": " ".join(METRIC_COLUMNS),
    "predictions": " ".join(PREDICTION_COLUMNS),
    "metrics_by": f"{_OWN} by source metric value unit n convention n_units lower upper interval p_value",
    "learning": f"{_OWN} n RMSECV unit",
    "candidates": f"{_OWN} {_CANDIDATE} RMSEC RMSECV AIC BIC chosen unit n",
    "samples": "response row sample group block fold note digest",
    "suspects": "response sample row block cause set_aside reference prediction partner text",
    "notes": f"{_OWN} topic warning text",
    "blocks": "response block n n_units minimum median maximum mean sd unit outside_range calibrated_earlier",
    "scores": "row sample block PC1 PC2 PC1_share PC2_share",
    "rules": f"{_OWN} rule used {_CANDIDATE} RMSECV unit",
    "stability": f"{_OWN} picked {_CANDIDATE} folds share chosen",
    "permutations": f"{_OWN} shuffle RMSECV unit observed",
    "contributions": f"{_OWN} block columns RMSECV RMSECV_without p_value unit",
    "members": f"{_OWN} member preprocessing setting RMSECV weight unit",
    "comparisons": f"{_OWN} source against RMSE RMSE_against MSE_difference lower upper p_value unit "
    "n n_units interval",
    "diagnostics": f"{_OWN} source row sample leverage studentized_residual "
    "deleted_studentized_residual cooks_distance T2 Q flag",
    "limits": f"{_OWN} level T2_calibration T2_new Q dimensions n Q_calibration",
    "coefficients": f"{_OWN} term wavelength basis coefficient standard_error lower upper p_value "
    "interval VIP transform VIF",
    "anova": f"{_OWN} term df SS MS F p_value transform error error_df",
    "optimum": f"{_OWN} factor natural coded nature inside prediction unit eigenvalues eigenvectors",
    "path": f"{_OWN} goal radius factor natural coded inside prediction unit",
    "effects": f"{_OWN} term effect standard_error df margin p_value active method transform",
    "aliases": f"{_OWN} term alias order correlation",
    "screening": f"{_OWN} term probability active",
    "adequacy": f"{_OWN} residual_sd CV_percent adequate_precision n transform",
    "boxcox": f"{_OWN} power log_likelihood plausible",
    "optimisation": "name value kind response model unit goal low target high importance desirability "
    "mean_lower mean_upper lower upper at_edge chance recommended",
    "alternatives": "rank desirability name value response chance",
    "scorings": "version configuration response n models configurations_scored "
    "calibrated_before_change samples",
}
COLUMNS = {name: header.split() for name, header in _HEADERS.items()}
COUNTS = {"components", "outside_range", "calibrated_earlier", "error_df"}  # whole numbers, or missing
