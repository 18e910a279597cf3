"""The terms and conventions of a page."""

from calfold.base.wording import capital
from calfold.config.study import Conventions
from calfold.report.parts import Definitions
from calfold.results.wording import difference


def glossary(conventions: Conventions) -> Definitions:
    """Define the terms that the report uses, under the study's conventions."""
    way = "under" if conventions.error_sign.startswith("reference") else "over"
    denominator = "n, so that RMSE² = bias² + SEPc²" if conventions.sep_denominator == "n" else "n − 1"
    return Definitions(
        {
            "Error": f"{capital(difference(conventions))}. "
            f"A positive bias means that the model {way}predicts. "
            "It is a residual if the model was fitted on that sample, and a prediction error if not. "
            "A reference is a measurement, with an error of its own.",
            "Blocks": "The model is chosen and fitted on the calibration block. "
            "The prediction block is kept aside as a test.",
            "Verdict": "Usable, if no check raised a warning and no sample has an evident fault. Not usable, "
            "if the model does no better than chance, or fails its test or your limits. Otherwise, usable "
            "once the named things are checked. Whether the error is small enough for your purpose is for "
            "you to judge, or to state under accept. A design is only a guide to the effects if they stand "
            "out from the noise but its model predicts a run that is left out no better than the mean.",
            "Bound for one result": "What the errors of 95% of new samples stay within, over the whole "
            "range. An unusual sample's own interval is wider.",
            "RMSEC": "The root mean square residual, with denominator n. It describes fit, not future error.",
            "RMSECV": "The same for all out-of-fold predictions, pooled. It is optimistic for the best of "
            "many candidates; double cross-validation repeats the choice in each fold to remove that.",
            "RMSEP": "The same for the prediction block. It is an average, and no bound for one sample.",
            "SEPc": f"The standard deviation of the errors about their mean, with denominator {denominator}.",
            "SEL": "The standard error of the laboratory: the standard deviation of one determination, from "
            "duplicates. It is part of every error against a reference, and is never subtracted.",
            "LOD, LOQ": "The limits of detection and quantification: the least amount that one scan tells "
            "from none, and the least that it gives with a standard deviation of a tenth of itself.",
            "R²": "1 − RSS/TSS. It is negative where the references' own mean would do better, "
            "and it is not the squared correlation.",
            "RPD, RPIQ": "The references' standard deviation and interquartile range, over the RMSE.",
            "Independent samples": "Rows that are one sample, by group, ID, spectrum or evident replication, "
            "count once in intervals and tests.",
            "Rounding": "To two significant digits of the 95% interval's half-width. "
            "The CSV files keep every digit. A dash marks what is undefined.",
        }
    )
