"""An analyst's answers: their file, their random sample, and the counts that it corrects."""
