"""`cracktwin doctor`: whether a long run can succeed here, and what it will cost."""
