"""The paper's analyses, as functions, as plots and as one page. Plots need the extra `plot`."""
