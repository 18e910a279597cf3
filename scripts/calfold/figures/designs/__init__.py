"""The figures that are particular to designed experiments. `catalogue.design_drawings` is the way in."""
