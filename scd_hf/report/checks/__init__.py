"""An analyst's answers: their file, the statements that they correct, and the counts that their sample estimates."""
